---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.19.0
  name: keeprequests.cleanup.open-cluster-management.io
spec:
  group: cleanup.open-cluster-management.io
  names:
    kind: KeepRequest
    listKind: KeepRequestList
    plural: keeprequests
    singular: keeprequest
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.drPlacementControl
      name: DRPC
      type: string
    - jsonPath: .status.done
      name: Done
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          KeepRequest asks one cluster's agent to take snapshots of an old copy's PVCs, and to save its manifests. It stands in
          that cluster's namespace on the hub while a clean-up or a move needs it. The manager writes the spec, and the agent the status.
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
            description: KeepRequestSpec says what to keep, and for how long.
            properties:
              askedAt:
                description: AskedAt is when the manager last changed the request.
                  A snapshot from just before that serves too.
                format: date-time
                type: string
              digest:
                description: Digest is that of the verdict which waits for this request.
                  It is empty where no deletion does.
                type: string
              drPlacementControl:
                description: DRPlacementControl is the workload's DRPlacementControl,
                  as namespace/name.
                type: string
              episode:
                description: Episode tells this move from earlier ones, which may
                  have left snapshots of the very same PVC.
                pattern: ^[0-9a-f]{1,32}$
                type: string
              for:
                description: For is how long the snapshots and the manifests are kept.
                type: string
              objects:
                description: Objects are those whose manifests are saved.
                items:
                  description: Target is one object to delete.
                  properties:
                    group:
                      type: string
                    kind:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    uid:
                      description: |-
                        UID is a type that holds unique ID values, including UUIDs.  Because we
                        don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                        intent and helps make sure that UIDs and names do not get conflated.
                      type: string
                  required:
                  - kind
                  - name
                  - uid
                  type: object
                maxItems: 2000
                type: array
                x-kubernetes-list-type: atomic
              protected:
                description: Protected names, as namespace/name, PVCs that the VRG
                  protected and that may have gone since.
                items:
                  type: string
                maxItems: 2000
                type: array
                x-kubernetes-list-type: atomic
              pvcs:
                description: PVCs are those to take a snapshot of.
                items:
                  description: Target is one object to delete.
                  properties:
                    group:
                      type: string
                    kind:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    uid:
                      description: |-
                        UID is a type that holds unique ID values, including UUIDs.  Because we
                        don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                        intent and helps make sure that UIDs and names do not get conflated.
                      type: string
                  required:
                  - kind
                  - name
                  - uid
                  type: object
                maxItems: 2000
                type: array
                x-kubernetes-list-type: atomic
              racing:
                description: Racing is set when another program may delete or overwrite
                  the volumes at any moment.
                type: boolean
              record:
                description: Record is the name of the FailoverCleanup or WorkloadMove
                  that asks.
                type: string
              timeout:
                description: Timeout is how long a snapshot has to become ready.
                type: string
              vrg:
                description: VRG, given as namespace/name, adds every PVC that this
                  VolumeReplicationGroup protects.
                type: string
            required:
            - askedAt
            - drPlacementControl
            - episode
            - for
            - record
            - timeout
            type: object
          status:
            description: KeepRequestStatus is the agent's answer.
            properties:
              done:
                description: Done is set when every PVC is kept or missed, and no
                  unready snapshot of ours holds one.
                type: boolean
              manifests:
                description: KeptManifests is the outcome for the manifests.
                properties:
                  name:
                    description: Name is that of the SavedCopy on the old cluster.
                    type: string
                  until:
                    description: Until is when that expires.
                    format: date-time
                    type: string
                  why:
                    description: Why says why they were not saved.
                    maxLength: 1024
                    type: string
                type: object
              observedGeneration:
                description: ObservedGeneration is the generation of the request that
                  this answers.
                format: int64
                minimum: 0
                type: integer
              volumes:
                items:
                  description: KeptVolume is the outcome for one PVC.
                  properties:
                    bytes:
                      description: Bytes is the size of a PVC that is restored from
                        it.
                      format: int64
                      type: integer
                    failed:
                      description: Failed is set when a snapshot was tried and did
                        not become ready. The same request does not try again.
                      type: boolean
                    namespace:
                      type: string
                    pvc:
                      type: string
                    result:
                      description: Result is kept or missed.
                      enum:
                      - kept
                      - missed
                      type: string
                    snapshot:
                      description: Snapshot names the VolumeSnapshot, in the PVC's
                        namespace.
                      type: string
                    uid:
                      description: |-
                        UID is a type that holds unique ID values, including UUIDs.  Because we
                        don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                        intent and helps make sure that UIDs and names do not get conflated.
                      type: string
                    until:
                      description: Until is when the snapshot expires.
                      format: date-time
                      type: string
                    why:
                      description: Why is the cause of a miss.
                      maxLength: 1024
                      type: string
                  required:
                  - namespace
                  - pvc
                  - result
                  type: object
                maxItems: 2000
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
