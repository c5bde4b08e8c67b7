---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.19.0
  name: failovercleanups.cleanup.open-cluster-management.io
spec:
  group: cleanup.open-cluster-management.io
  names:
    kind: FailoverCleanup
    listKind: FailoverCleanupList
    plural: failovercleanups
    singular: failovercleanup
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.cluster
      name: Cluster
      type: string
    - jsonPath: .spec.application
      name: Application
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.summary
      name: Reasons
      type: string
    - jsonPath: .status.method
      name: Method
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          FailoverCleanup is the state and the record of removing one workload's old copy from one cluster.
          The manager makes it. People read it, and approve through it.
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
          spec:
            description: |-
              FailoverCleanupSpec says which workload this is about. It is a description: the manager works out
              what to delete from the DRPlacementControl each time, so editing it redirects nothing.
            properties:
              application:
                description: Application is the name that the old copy's Application
                  had.
                type: string
                x-kubernetes-validations:
                - message: application is immutable
                  rule: self == oldSelf
              applicationSet:
                description: ApplicationSet is the workload's ApplicationSet, in this
                  namespace.
                type: string
                x-kubernetes-validations:
                - message: applicationSet is immutable
                  rule: self == oldSelf
              approval:
                description: Approval lets a clean-up in phase NeedsApproval go on.
                properties:
                  at:
                    description: At is when they approved.
                    format: date-time
                    type: string
                  by:
                    description: By is who approved, as they gave it. The API server's
                      audit log is the proof.
                    type: string
                  digest:
                    description: Digest is the status.digest that the person saw.
                      The approval lapses when that changes.
                    type: string
                required:
                - digest
                type: object
              cluster:
                description: Cluster is the managed cluster that holds the old copy.
                type: string
                x-kubernetes-validations:
                - message: cluster is immutable
                  rule: self == oldSelf
              drPlacementControl:
                description: DRPlacementControl is the workload's DRPlacementControl,
                  as namespace/name.
                type: string
                x-kubernetes-validations:
                - message: drPlacementControl is immutable
                  rule: self == oldSelf
              workloadID:
                description: WorkloadID is the workload's id on the cluster's roster.
                type: string
                x-kubernetes-validations:
                - message: workloadID is immutable
                  rule: self == oldSelf
            required:
            - application
            - applicationSet
            - cluster
            - drPlacementControl
            - workloadID
            type: object
          status:
            description: FailoverCleanupStatus is what the manager found and did.
            properties:
              deletionStartedAt:
                description: DeletionStartedAt is when the latest deletion began.
                format: date-time
                type: string
              deletions:
                description: Deletions counts the deletions that this clean-up has
                  seen through.
                format: int32
                type: integer
              digest:
                description: Digest identifies the preview and the reasons above.
                  An approval names it.
                type: string
              fallback:
                description: Fallback is what an earlier step showed that rules out
                  method PlacementDecision.
                type: string
              finishedAt:
                description: FinishedAt is when the clean-up became Cleaned or Withdrawn.
                format: date-time
                type: string
              method:
                description: Method is PlacementDecision or Application.
                type: string
              methodReason:
                description: MethodReason says why the method is Application.
                type: string
              phase:
                description: Phase is Waiting, NeedsApproval, Blocked, Ready, Previewing,
                  Adopting, Deleting, Cleaned or Withdrawn.
                type: string
              phaseSince:
                description: PhaseSince is when the present phase began.
                format: date-time
                type: string
              preview:
                description: Preview is what Argo CD said it tracks on the old cluster.
                properties:
                  confirm:
                    description: Confirm is the resources marked Delete=confirm.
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
                    type: array
                  error:
                    description: Error is why Argo CD gave no list.
                    type: string
                  facts:
                    description: Facts is a digest of what was known when the preview
                      was taken. A new one is taken when that changes.
                    type: string
                  failures:
                    description: Failures counts the previews that failed in a row.
                    format: int32
                    type: integer
                  resources:
                    description: Resources is what Argo CD would delete. What these
                      objects own goes with them.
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
                    type: array
                  retained:
                    description: Retained is what Argo CD tracks but would leave.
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
                    type: array
                  takenAt:
                    description: TakenAt is when the list was read.
                    format: date-time
                    type: string
                type: object
              probe:
                description: Probe is a number that the agent must repeat in its report,
                  to show that the report is current.
                format: int64
                type: integer
              reasons:
                description: Reasons says what holds the clean-up, or what was approved,
                  each with what to do about it.
                items:
                  description: Reason is one thing that is so, with what to do about
                    it.
                  properties:
                    message:
                      description: Message is for people.
                      type: string
                    reason:
                      description: Reason is a fixed name, for programs.
                      type: string
                    verdict:
                      description: Verdict is Blocked, Waiting or NeedsApproval. It
                        is empty for a note that holds nothing back.
                      type: string
                  required:
                  - message
                  - reason
                  type: object
                type: array
              summary:
                description: Summary is the names of the reasons, for tables.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
