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
    shortNames:
    - fc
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
    - jsonPath: .spec.kind
      name: Kind
      priority: 1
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
                description: Application is the name of the old copy's Application
                  or Subscription, or of a discovered application's DRPlacementControl.
                type: string
                x-kubernetes-validations:
                - message: application is immutable
                  rule: self == oldSelf
              applicationSet:
                description: ApplicationSet is the workload's ApplicationSet, in this
                  namespace. It is empty where there is none.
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
                  note:
                    description: Note is why they approved, for the record.
                    maxLength: 1024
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
              finalStatus:
                description: |-
                  FinalStatus is a copy of the status of a clean-up that deleted something and has ended, since a hub backup drops
                  the status. A FailoverCleanup that is restored with it is a record, and causes nothing.
                properties:
                  conditions:
                    description: Conditions are Complete and Stalled.
                    items:
                      description: Condition contains details for one aspect of the
                        current state of this API Resource.
                      properties:
                        lastTransitionTime:
                          description: |-
                            lastTransitionTime is the last time the condition transitioned from one status to another.
                            This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                          format: date-time
                          type: string
                        message:
                          description: |-
                            message is a human readable message indicating details about the transition.
                            This may be an empty string.
                          maxLength: 32768
                          type: string
                        observedGeneration:
                          description: |-
                            observedGeneration represents the .metadata.generation that the condition was set based upon.
                            For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                            with respect to the current state of the instance.
                          format: int64
                          minimum: 0
                          type: integer
                        reason:
                          description: |-
                            reason contains a programmatic identifier indicating the reason for the condition's last transition.
                            Producers of specific condition types may define expected values and meanings for this field,
                            and whether the values are considered a guaranteed API.
                            The value should be a CamelCase string.
                            This field may not be empty.
                          maxLength: 1024
                          minLength: 1
                          pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                          type: string
                        status:
                          description: status of the condition, one of True, False,
                            Unknown.
                          enum:
                          - "True"
                          - "False"
                          - Unknown
                          type: string
                        type:
                          description: type of condition in CamelCase or in foo.example.com/CamelCase.
                          maxLength: 316
                          pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                          type: string
                      required:
                      - lastTransitionTime
                      - message
                      - reason
                      - status
                      - type
                      type: object
                    maxItems: 8
                    type: array
                    x-kubernetes-list-map-keys:
                    - type
                    x-kubernetes-list-type: map
                  deletionStartedAt:
                    description: DeletionStartedAt is when the latest deletion began.
                    format: date-time
                    type: string
                  deletions:
                    description: Deletions counts the deletions that this clean-up
                      has seen through.
                    format: int32
                    minimum: 0
                    type: integer
                  digest:
                    description: Digest identifies the preview and the reasons above.
                      An approval names it.
                    type: string
                  failure:
                    description: Failure is the latest step of the manager's own that
                      kept failing.
                    properties:
                      count:
                        description: Count is how often this clean-up has rested for
                          such a failure.
                        format: int32
                        minimum: 1
                        type: integer
                      message:
                        description: Message quotes the error.
                        type: string
                      refused:
                        description: Refused is set when admission on the old cluster
                          refuses a delete.
                        type: boolean
                      retryAt:
                        description: RetryAt is when the clean-up is tried again.
                        format: date-time
                        type: string
                    required:
                    - count
                    - message
                    - retryAt
                    type: object
                  fallback:
                    description: Fallback is what an earlier step showed that rules
                      out method PlacementDecision.
                    type: string
                  finishedAt:
                    description: FinishedAt is when the clean-up became Cleaned or
                      Withdrawn.
                    format: date-time
                    type: string
                  history:
                    description: History has a record for each deletion, written before
                      it began.
                    items:
                      description: Record says what one deletion was to remove, why,
                        and on whose word.
                      properties:
                        approval:
                          description: Approval is a person's approval of this digest,
                            or else the standing one, whose `by` names the annotation.
                          properties:
                            at:
                              description: At is when they approved.
                              format: date-time
                              type: string
                            by:
                              description: By is who approved, as they gave it. The
                                API server's audit log is the proof.
                              type: string
                            digest:
                              description: Digest is the status.digest that the person
                                saw. The approval lapses when that changes.
                              type: string
                            note:
                              description: Note is why they approved, for the record.
                              maxLength: 1024
                              type: string
                          required:
                          - digest
                          type: object
                        digest:
                          description: Digest identifies the objects and the reasons.
                          type: string
                        kept:
                          description: Kept is what can be brought back.
                          properties:
                            manifests:
                              description: KeptManifests is the outcome for the manifests.
                              properties:
                                name:
                                  description: Name is that of the SavedCopy on the
                                    old cluster.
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
                            volumes:
                              items:
                                description: KeptVolume is the outcome for one PVC.
                                properties:
                                  bytes:
                                    description: Bytes is the size of a PVC that is
                                      restored from it.
                                    format: int64
                                    type: integer
                                  failed:
                                    description: Failed is set when a snapshot was
                                      tried and did not become ready. The same request
                                      does not try again.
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
                                    description: Snapshot names the VolumeSnapshot,
                                      in the PVC's namespace.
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
                        method:
                          description: Method is how the old copy is deleted.
                          enum:
                          - PlacementDecision
                          - Application
                          - Agent
                          type: string
                        objects:
                          description: Objects is what was to be deleted.
                          items:
                            description: RecordedObject is one object of a deletion.
                            properties:
                              group:
                                type: string
                              kind:
                                type: string
                              name:
                                type: string
                              namespace:
                                type: string
                              runsPods:
                                description: RunsPods is set on a pod's top owner,
                                  or a pod that has none, unless it had finished.
                                type: boolean
                              uid:
                                description: UID is empty for a kind that the agent
                                  does not read, such as Secret.
                                type: string
                              volume:
                                description: Volume is a PVC's PersistentVolume.
                                type: string
                            required:
                            - kind
                            - name
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        reasons:
                          description: Reasons is what needed approval, given or standing.
                          items:
                            description: Reason is one thing that is so, with what
                              to do about it.
                            properties:
                              message:
                                description: Message is for people.
                                type: string
                              reason:
                                description: Reason is a fixed name, for programs.
                                type: string
                              verdict:
                                description: Verdict is Blocked, Waiting or NeedsApproval.
                                  It is empty for a note that holds nothing back.
                                enum:
                                - Blocked
                                - Waiting
                                - NeedsApproval
                                - Ready
                                - Previewing
                                - Adopting
                                - Deleting
                                - Cleaned
                                - Withdrawn
                                type: string
                            required:
                            - message
                            - reason
                            type: object
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                        relocation:
                          description: Relocation is set when the workload could start
                            on its new cluster only after this deletion.
                          type: boolean
                        standingApproval:
                          description: StandingApproval names the reasons that the
                            DRPlacementControl's annotation approved.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: set
                        time:
                          description: Time is when the record was written, just before
                            the deletion.
                          format: date-time
                          type: string
                      required:
                      - digest
                      - method
                      - time
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  keepData:
                    description: KeepData is how long the manager keeps snapshots,
                      unless the DRPlacementControl says otherwise.
                    type: string
                  method:
                    description: Method is PlacementDecision, Application or Agent.
                    enum:
                    - PlacementDecision
                    - Application
                    - Agent
                    type: string
                  methodReason:
                    description: MethodReason says why the method is Application.
                    type: string
                  observedGeneration:
                    description: ObservedGeneration is the generation that this status
                      is about.
                    format: int64
                    minimum: 0
                    type: integer
                  phase:
                    description: Phase is Waiting, NeedsApproval, Blocked, Ready,
                      Previewing, Adopting, Deleting, Cleaned or Withdrawn.
                    enum:
                    - Blocked
                    - Waiting
                    - NeedsApproval
                    - Ready
                    - Previewing
                    - Adopting
                    - Deleting
                    - Cleaned
                    - Withdrawn
                    type: string
                  phaseSince:
                    description: PhaseSince is when the present phase began.
                    format: date-time
                    type: string
                  preview:
                    description: Preview is what would be deleted, and what would
                      stay.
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
                        x-kubernetes-list-type: atomic
                      error:
                        description: Error is why there is no list.
                        type: string
                      facts:
                        description: Facts is a digest of what was known when the
                          preview was taken. A new one is taken when that changes.
                        type: string
                      failures:
                        description: Failures counts the previews that failed in a
                          row.
                        format: int32
                        minimum: 0
                        type: integer
                      resources:
                        description: Resources is what would be deleted, with the
                          PVCs that those objects own. All else that they own goes
                          too.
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
                        x-kubernetes-list-type: atomic
                      retained:
                        description: Retained is what belongs to the workload and
                          would stay.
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
                        x-kubernetes-list-type: atomic
                      takenAt:
                        description: TakenAt is when the list was read.
                        format: date-time
                        type: string
                      unlisted:
                        description: Unlisted is those of both lists that only the
                          agent saw.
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
                        x-kubernetes-list-type: atomic
                    type: object
                  probe:
                    description: Probe numbers the latest question to the agent. It
                      is the time of asking, in milliseconds.
                    format: int64
                    type: integer
                  reasons:
                    description: Reasons says what holds the clean-up, or what was
                      approved, each with what to do about it.
                    items:
                      description: Reason is one thing that is so, with what to do
                        about it.
                      properties:
                        message:
                          description: Message is for people.
                          type: string
                        reason:
                          description: Reason is a fixed name, for programs.
                          type: string
                        verdict:
                          description: Verdict is Blocked, Waiting or NeedsApproval.
                            It is empty for a note that holds nothing back.
                          enum:
                          - Blocked
                          - Waiting
                          - NeedsApproval
                          - Ready
                          - Previewing
                          - Adopting
                          - Deleting
                          - Cleaned
                          - Withdrawn
                          type: string
                      required:
                      - message
                      - reason
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  summary:
                    description: Summary is the names of the reasons, for tables.
                    type: string
                type: object
              kind:
                description: Kind is ApplicationSet, PullApplicationSet, Subscription
                  or Discovered. The manager fills it in where it is missing.
                maxLength: 63
                type: string
                x-kubernetes-validations:
                - message: kind is immutable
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
              conditions:
                description: Conditions are Complete and Stalled.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              deletionStartedAt:
                description: DeletionStartedAt is when the latest deletion began.
                format: date-time
                type: string
              deletions:
                description: Deletions counts the deletions that this clean-up has
                  seen through.
                format: int32
                minimum: 0
                type: integer
              digest:
                description: Digest identifies the preview and the reasons above.
                  An approval names it.
                type: string
              failure:
                description: Failure is the latest step of the manager's own that
                  kept failing.
                properties:
                  count:
                    description: Count is how often this clean-up has rested for such
                      a failure.
                    format: int32
                    minimum: 1
                    type: integer
                  message:
                    description: Message quotes the error.
                    type: string
                  refused:
                    description: Refused is set when admission on the old cluster
                      refuses a delete.
                    type: boolean
                  retryAt:
                    description: RetryAt is when the clean-up is tried again.
                    format: date-time
                    type: string
                required:
                - count
                - message
                - retryAt
                type: object
              fallback:
                description: Fallback is what an earlier step showed that rules out
                  method PlacementDecision.
                type: string
              finishedAt:
                description: FinishedAt is when the clean-up became Cleaned or Withdrawn.
                format: date-time
                type: string
              history:
                description: History has a record for each deletion, written before
                  it began.
                items:
                  description: Record says what one deletion was to remove, why, and
                    on whose word.
                  properties:
                    approval:
                      description: Approval is a person's approval of this digest,
                        or else the standing one, whose `by` names the annotation.
                      properties:
                        at:
                          description: At is when they approved.
                          format: date-time
                          type: string
                        by:
                          description: By is who approved, as they gave it. The API
                            server's audit log is the proof.
                          type: string
                        digest:
                          description: Digest is the status.digest that the person
                            saw. The approval lapses when that changes.
                          type: string
                        note:
                          description: Note is why they approved, for the record.
                          maxLength: 1024
                          type: string
                      required:
                      - digest
                      type: object
                    digest:
                      description: Digest identifies the objects and the reasons.
                      type: string
                    kept:
                      description: Kept is what can be brought back.
                      properties:
                        manifests:
                          description: KeptManifests is the outcome for the manifests.
                          properties:
                            name:
                              description: Name is that of the SavedCopy on the old
                                cluster.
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
                        volumes:
                          items:
                            description: KeptVolume is the outcome for one PVC.
                            properties:
                              bytes:
                                description: Bytes is the size of a PVC that is restored
                                  from it.
                                format: int64
                                type: integer
                              failed:
                                description: Failed is set when a snapshot was tried
                                  and did not become ready. The same request does
                                  not try again.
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
                                description: Snapshot names the VolumeSnapshot, in
                                  the PVC's namespace.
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
                    method:
                      description: Method is how the old copy is deleted.
                      enum:
                      - PlacementDecision
                      - Application
                      - Agent
                      type: string
                    objects:
                      description: Objects is what was to be deleted.
                      items:
                        description: RecordedObject is one object of a deletion.
                        properties:
                          group:
                            type: string
                          kind:
                            type: string
                          name:
                            type: string
                          namespace:
                            type: string
                          runsPods:
                            description: RunsPods is set on a pod's top owner, or
                              a pod that has none, unless it had finished.
                            type: boolean
                          uid:
                            description: UID is empty for a kind that the agent does
                              not read, such as Secret.
                            type: string
                          volume:
                            description: Volume is a PVC's PersistentVolume.
                            type: string
                        required:
                        - kind
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    reasons:
                      description: Reasons is what needed approval, given or standing.
                      items:
                        description: Reason is one thing that is so, with what to
                          do about it.
                        properties:
                          message:
                            description: Message is for people.
                            type: string
                          reason:
                            description: Reason is a fixed name, for programs.
                            type: string
                          verdict:
                            description: Verdict is Blocked, Waiting or NeedsApproval.
                              It is empty for a note that holds nothing back.
                            enum:
                            - Blocked
                            - Waiting
                            - NeedsApproval
                            - Ready
                            - Previewing
                            - Adopting
                            - Deleting
                            - Cleaned
                            - Withdrawn
                            type: string
                        required:
                        - message
                        - reason
                        type: object
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    relocation:
                      description: Relocation is set when the workload could start
                        on its new cluster only after this deletion.
                      type: boolean
                    standingApproval:
                      description: StandingApproval names the reasons that the DRPlacementControl's
                        annotation approved.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: set
                    time:
                      description: Time is when the record was written, just before
                        the deletion.
                      format: date-time
                      type: string
                  required:
                  - digest
                  - method
                  - time
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              keepData:
                description: KeepData is how long the manager keeps snapshots, unless
                  the DRPlacementControl says otherwise.
                type: string
              method:
                description: Method is PlacementDecision, Application or Agent.
                enum:
                - PlacementDecision
                - Application
                - Agent
                type: string
              methodReason:
                description: MethodReason says why the method is Application.
                type: string
              observedGeneration:
                description: ObservedGeneration is the generation that this status
                  is about.
                format: int64
                minimum: 0
                type: integer
              phase:
                description: Phase is Waiting, NeedsApproval, Blocked, Ready, Previewing,
                  Adopting, Deleting, Cleaned or Withdrawn.
                enum:
                - Blocked
                - Waiting
                - NeedsApproval
                - Ready
                - Previewing
                - Adopting
                - Deleting
                - Cleaned
                - Withdrawn
                type: string
              phaseSince:
                description: PhaseSince is when the present phase began.
                format: date-time
                type: string
              preview:
                description: Preview is what would be deleted, and what would stay.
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
                    x-kubernetes-list-type: atomic
                  error:
                    description: Error is why there is no list.
                    type: string
                  facts:
                    description: Facts is a digest of what was known when the preview
                      was taken. A new one is taken when that changes.
                    type: string
                  failures:
                    description: Failures counts the previews that failed in a row.
                    format: int32
                    minimum: 0
                    type: integer
                  resources:
                    description: Resources is what would be deleted, with the PVCs
                      that those objects own. All else that they own goes too.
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
                    x-kubernetes-list-type: atomic
                  retained:
                    description: Retained is what belongs to the workload and would
                      stay.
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
                    x-kubernetes-list-type: atomic
                  takenAt:
                    description: TakenAt is when the list was read.
                    format: date-time
                    type: string
                  unlisted:
                    description: Unlisted is those of both lists that only the agent
                      saw.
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
                    x-kubernetes-list-type: atomic
                type: object
              probe:
                description: Probe numbers the latest question to the agent. It is
                  the time of asking, in milliseconds.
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
                      enum:
                      - Blocked
                      - Waiting
                      - NeedsApproval
                      - Ready
                      - Previewing
                      - Adopting
                      - Deleting
                      - Cleaned
                      - Withdrawn
                      type: string
                  required:
                  - message
                  - reason
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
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
