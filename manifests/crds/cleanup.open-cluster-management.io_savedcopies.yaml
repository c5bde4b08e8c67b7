---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.19.0
  name: savedcopies.cleanup.open-cluster-management.io
spec:
  group: cleanup.open-cluster-management.io
  names:
    kind: SavedCopy
    listKind: SavedCopyList
    plural: savedcopies
    singular: savedcopy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.annotations.cleanup\.open-cluster-management\.io/drplacementcontrol
      name: DRPC
      type: string
    - jsonPath: .metadata.annotations.cleanup\.open-cluster-management\.io/expires
      name: Expires
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          SavedCopy holds the manifests of what a clean-up deleted of a discovered application. It stands on the old cluster,
          and stays when the add-on goes. Manifests can hold passwords, so give nobody but administrators the right to read it.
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
          manifests:
            description: Manifests is a YAML stream, without the fields that tie an
              object to one cluster.
            type: string
          metadata:
            type: object
        required:
        - manifests
        type: object
    served: true
    storage: true
    subresources: {}
