---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.19.0
  name: orphanedworkloads.cleanup.open-cluster-management.io
spec:
  group: cleanup.open-cluster-management.io
  names:
    kind: OrphanedWorkload
    listKind: OrphanedWorkloadList
    plural: orphanedworkloads
    shortNames:
    - orphan
    singular: orphanedworkload
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.namespace
      name: Workload Namespace
      type: string
    - jsonPath: .status.reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: OrphanedWorkload is a copy of a workload that a failover left
          on this cluster. The agent keeps it current.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          status:
            description: OrphanedWorkloadStatus is what the agent sees.
            properties:
              application:
                description: Application is the name that the objects are tracked
                  by.
                type: string
              kind:
                description: Kind is what deployed the workload.
                maxLength: 63
                type: string
              message:
                description: Message is for people.
                type: string
              namespace:
                description: Namespace is the workload's namespace.
                type: string
              omitted:
                description: Omitted counts the objects that did not fit in the lists.
                format: int32
                minimum: 0
                type: integer
              reason:
                description: Reason is Orphaned, or the obstacles joined by commas.
                type: string
              resources:
                description: Resources is what would be deleted.
                items:
                  description: Resource names an object on a managed cluster.
                  properties:
                    group:
                      type: string
                    kind:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                maxItems: 2000
                type: array
                x-kubernetes-list-type: atomic
              retained:
                description: Retained is what would stay.
                items:
                  description: Resource names an object on a managed cluster.
                  properties:
                    group:
                      type: string
                    kind:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                maxItems: 2000
                type: array
                x-kubernetes-list-type: atomic
              workloadID:
                description: WorkloadID is the id on the roster.
                type: string
            required:
            - application
            - reason
            - workloadID
            type: object
        type: object
    served: true
    storage: true
    subresources: {}
