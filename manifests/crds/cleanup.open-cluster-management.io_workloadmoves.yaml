---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.19.0
  name: workloadmoves.cleanup.open-cluster-management.io
spec:
  group: cleanup.open-cluster-management.io
  names:
    kind: WorkloadMove
    listKind: WorkloadMoveList
    plural: workloadmoves
    shortNames:
    - wlm
    singular: workloadmove
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.drPlacementControl
      name: DRPC
      type: string
    - jsonPath: .spec.action
      name: Action
      type: string
    - jsonPath: .spec.from
      name: From
      type: string
    - jsonPath: .spec.to
      name: To
      type: string
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.waitingFor
      name: Waiting for
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          WorkloadMove is the record of one failover or relocation. The manager keeps it in the namespace of the
          DRPlacementControl. Editing it changes nothing about the move.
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
            description: WorkloadMoveSpec says which move this is.
            properties:
              action:
                description: Action is Failover or Relocate.
                enum:
                - Failover
                - Relocate
                type: string
              drPlacementControl:
                description: DRPlacementControl is the name of the workload's DRPlacementControl,
                  in this namespace.
                type: string
              finalStatus:
                description: FinalStatus is a copy of the status of a move that has
                  ended, since a hub backup drops the status.
                properties:
                  askedAt:
                    description: AskedAt is when the move was asked for, or else when
                      Ramen began it.
                    format: date-time
                    type: string
                  cleanups:
                    description: Cleanups names the move's FailoverCleanups, as namespace/name.
                    items:
                      type: string
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: set
                  endedAt:
                    description: EndedAt is when the record became final.
                    format: date-time
                    type: string
                  newRunningAt:
                    description: NewRunningAt is when the first pod that uses a protected
                      PVC was ready on the new cluster.
                    format: date-time
                    type: string
                  oldStoppedAt:
                    description: OldStoppedAt is when the last pod that used a protected
                      PVC was gone from the old cluster.
                    format: date-time
                    type: string
                  peerReadyAt:
                    description: PeerReadyAt is when Ramen had completed the move,
                      and would accept the next.
                    format: date-time
                    type: string
                  phase:
                    description: Phase is Moving, Finished or Superseded.
                    enum:
                    - Moving
                    - Finished
                    - Superseded
                    type: string
                  runsNowhere:
                    description: RunsNowhere is set while the new cluster's agent
                      sees no running pod, and the old copy has stopped or is out
                      of reach.
                    type: boolean
                  volumes:
                    description: Volumes says of each PVC on the old cluster whether
                      its data was kept. It is empty while keeping is off.
                    items:
                      description: KeptVolume is the outcome for one PVC.
                      properties:
                        bytes:
                          description: Bytes is the size of a PVC that is restored
                            from it.
                          format: int64
                          type: integer
                        failed:
                          description: Failed is set when a snapshot was tried and
                            did not become ready. The same request does not try again.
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
                  volumesSettled:
                    description: VolumesSettled is set once the snapshots that follow
                      a failover have all been taken, or missed.
                    type: boolean
                  waitingFor:
                    description: WaitingFor names what an open move waits for.
                    maxLength: 2048
                    type: string
                type: object
              from:
                description: From is the cluster that the workload leaves.
                type: string
              sequence:
                description: Sequence orders the moves of one DRPlacementControl,
                  also after a hub restore.
                format: int64
                minimum: 1
                type: integer
              to:
                description: To is the cluster that it goes to.
                type: string
            required:
            - action
            - drPlacementControl
            - from
            - sequence
            - to
            type: object
          status:
            description: WorkloadMoveStatus is what is known of the move. A time that
              nobody saw is left out.
            properties:
              askedAt:
                description: AskedAt is when the move was asked for, or else when
                  Ramen began it.
                format: date-time
                type: string
              cleanups:
                description: Cleanups names the move's FailoverCleanups, as namespace/name.
                items:
                  type: string
                maxItems: 128
                type: array
                x-kubernetes-list-type: set
              endedAt:
                description: EndedAt is when the record became final.
                format: date-time
                type: string
              newRunningAt:
                description: NewRunningAt is when the first pod that uses a protected
                  PVC was ready on the new cluster.
                format: date-time
                type: string
              oldStoppedAt:
                description: OldStoppedAt is when the last pod that used a protected
                  PVC was gone from the old cluster.
                format: date-time
                type: string
              peerReadyAt:
                description: PeerReadyAt is when Ramen had completed the move, and
                  would accept the next.
                format: date-time
                type: string
              phase:
                description: Phase is Moving, Finished or Superseded.
                enum:
                - Moving
                - Finished
                - Superseded
                type: string
              runsNowhere:
                description: RunsNowhere is set while the new cluster's agent sees
                  no running pod, and the old copy has stopped or is out of reach.
                type: boolean
              volumes:
                description: Volumes says of each PVC on the old cluster whether its
                  data was kept. It is empty while keeping is off.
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
              volumesSettled:
                description: VolumesSettled is set once the snapshots that follow
                  a failover have all been taken, or missed.
                type: boolean
              waitingFor:
                description: WaitingFor names what an open move waits for.
                maxLength: 2048
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
