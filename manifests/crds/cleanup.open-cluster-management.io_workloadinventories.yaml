---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.19.0
  name: workloadinventories.cleanup.open-cluster-management.io
spec:
  group: cleanup.open-cluster-management.io
  names:
    kind: WorkloadInventory
    listKind: WorkloadInventoryList
    plural: workloadinventories
    shortNames:
    - wli
    singular: workloadinventory
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.kind
      name: Kind
      type: string
    - jsonPath: .spec.application
      name: Application
      type: string
    - jsonPath: .spec.live
      name: Live
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          WorkloadInventory is a question about one workload, and the answer of one cluster's agent. It stands in that
          cluster's namespace on the hub while a FailoverCleanup is open. The manager writes the spec, and the agent the status.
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
            description: WorkloadInventorySpec is what the manager asks.
            properties:
              application:
                description: Application is the name that the copy is tracked by,
                  or that of its local Application or Subscription.
                type: string
              claimSelector:
                description: ClaimSelector picks a discovered application's PVCs,
                  and ObjectSelector its other objects.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              claims:
                description: Claims are the PVCs, as namespace/name, that are known
                  to be protected though this cluster's VRG may not say so.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              deployerNamespace:
                description: DeployerNamespace is the namespace of the local Application
                  or Subscription.
                type: string
              kind:
                description: WorkloadKind is what deployed a protected workload.
                maxLength: 63
                type: string
              kinds:
                description: Kinds are the learnt kinds, as Kind.group, in which to
                  look too.
                items:
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              live:
                description: Live is set on the workload's home.
                type: boolean
              moveTarget:
                description: MoveTarget is set when Ramen was asked to move the workload
                  here. What it then restores is no old copy.
                type: boolean
              namespaces:
                description: Namespaces are the workload's.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              objectSelector:
                description: |-
                  A label selector is a label query over a set of resources. The result of matchLabels and
                  matchExpressions are ANDed. An empty label selector matches all objects. A null
                  label selector matches no objects.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              oldApplication:
                description: OldApplication asks the home what still carries the old
                  copy's name.
                type: string
              order:
                description: Order is set while the agent is to delete.
                properties:
                  confirmed:
                    description: |-
                      Confirmed holds the UIDs of the objects whose Delete=confirm, or whose keep mark, was overruled by an approval.
                      The agent stops at such a mark on any other.
                    items:
                      description: |-
                        UID is a type that holds unique ID values, including UUIDs.  Because we
                        don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                        intent and helps make sure that UIDs and names do not get conflated.
                      type: string
                    maxItems: 2000
                    type: array
                    x-kubernetes-list-type: atomic
                  confirmedNames:
                    description: ConfirmedNames is Confirmed for the objects that
                      the agent does not read.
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
                  deadline:
                    description: Deadline is when the order lapses. The manager moves
                      it on while its verdict stands.
                    format: date-time
                    type: string
                  deleteHooks:
                    description: DeleteHooks is set when running the delete hooks
                      was approved.
                    type: boolean
                  finalSync:
                    description: FinalSync is set in a relocation, in which the deletion
                      may begin at the VolumeReplicationGroup's final sync.
                    type: boolean
                  groupGone:
                    description: GroupGone is set when deleting with no VolumeReplicationGroup
                      was approved.
                    type: boolean
                  guard:
                    description: Guard is the deployer's guard that was approved.
                      The agent stops at any other.
                    maxLength: 256
                    type: string
                  id:
                    description: ID tells one order from the next.
                    type: string
                  judged:
                    description: Judged holds the UIDs of all that may go with the
                      targets. The agent stops if anything else would.
                    items:
                      description: |-
                        UID is a type that holds unique ID values, including UUIDs.  Because we
                        don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                        intent and helps make sure that UIDs and names do not get conflated.
                      type: string
                    maxItems: 2000
                    type: array
                    x-kubernetes-list-type: atomic
                  stop:
                    description: Stop takes the order back.
                    type: boolean
                  targets:
                    description: Targets is what the agent itself deletes.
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
                required:
                - deadline
                - id
                - targets
                type: object
              probe:
                description: Probe changes when the manager asks the same question
                  anew.
                format: int64
                type: integer
              removeAll:
                description: RemoveAll is set when the DRPC of a discovered application
                  asks to remove all that Ramen has captured.
                type: boolean
              siblings:
                description: Siblings names the DRPC's other workloads, as Application
                  does this one.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              tracking:
                description: Tracking is how the hub's Argo CD marks its objects.
                properties:
                  installationID:
                    type: string
                  labelKey:
                    type: string
                  method:
                    description: Method is empty when Argo CD's settings do not say.
                    type: string
                required:
                - labelKey
                type: object
              volumeGroup:
                description: VolumeGroup is the workload's VolumeReplicationGroup,
                  as namespace/name.
                type: string
            required:
            - application
            - kind
            - volumeGroup
            type: object
          status:
            description: Inventory is what one cluster holds of one workload.
            properties:
              deployer:
                description: Deployer is the local Application or Subscription, if
                  there is one.
                properties:
                  created:
                    format: date-time
                    type: string
                  deleteHooks:
                    description: DeleteHooks is set when deleting it runs hooks.
                    type: boolean
                  evictionStart:
                    description: EvictionStart is when OCM began to count towards
                      evicting it.
                    format: date-time
                    type: string
                  group:
                    type: string
                  guard:
                    description: Guard says how its owner asked for the objects to
                      outlive it, if they did.
                    maxLength: 256
                    type: string
                  health:
                    description: Health is Healthy, or what it says instead.
                    maxLength: 256
                    type: string
                  kind:
                    type: string
                  listed:
                    description: Listed is false when it has no list of its own objects.
                    type: boolean
                  name:
                    type: string
                  namespace:
                    type: string
                  resources:
                    description: Resources is that list.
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
                  terminating:
                    type: boolean
                  uid:
                    description: |-
                      UID is a type that holds unique ID values, including UUIDs.  Because we
                      don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                      intent and helps make sure that UIDs and names do not get conflated.
                    type: string
                  works:
                    description: Works names the ManifestWorks whose AppliedManifestWorks
                      own it.
                    items:
                      type: string
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - kind
                - name
                type: object
              group:
                description: Group is the workload's VolumeReplicationGroup, if the
                  cluster has it.
                properties:
                  captured:
                    description: Captured is when the last capture of the workload's
                      objects began.
                    format: date-time
                    type: string
                  claims:
                    description: Claims are the PVCs, as namespace/name, that the
                      VRG says it protects.
                    items:
                      type: string
                    maxItems: 2000
                    type: array
                    x-kubernetes-list-type: atomic
                  cleaningVMs:
                    description: CleaningVMs is set while Ramen deletes the virtual
                      machines itself.
                    type: boolean
                  lastCaptureTaken:
                    description: LastCaptureTaken is set once a secondary VRG will
                      capture the workload's objects no more.
                    type: boolean
                  lostWork:
                    description: LostWork names a lost hub's AppliedManifestWork that
                      owns the VRG, and so keeps Ramen from deleting it.
                    type: string
                  name:
                    type: string
                  notReplicated:
                    description: NotReplicated are those of its PVCs that it says
                      it cannot replicate, or does not yet.
                    items:
                      type: string
                    maxItems: 2000
                    type: array
                    x-kubernetes-list-type: atomic
                  role:
                    description: Role is how far a VolumeReplicationGroup has been
                      demoted.
                    enum:
                    - Primary
                    - FinalSync
                    - Demoting
                    - Secondary
                    type: string
                  stopsCapturing:
                    description: StopsCapturing is set when this Ramen is known to
                      take no capture once a final sync is prepared.
                    type: boolean
                  synchronous:
                    description: Synchronous is set for Metro-DR.
                    type: boolean
                  volSync:
                    description: VolSync are the PVCs that VolSync copies from, or
                      to.
                    items:
                      type: string
                    maxItems: 2000
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - name
                - role
                type: object
              kinds:
                description: Kinds are those, as Kind.group, in which the agent looked.
                items:
                  type: string
                maxItems: 512
                type: array
                x-kubernetes-list-type: atomic
              objects:
                description: Objects is what belongs to the workload, and the PVCs
                  that may go with that.
                items:
                  description: FoundObject is one object on the cluster.
                  properties:
                    by:
                      description: By is the child Application, child Subscription
                        or HelmRelease that deployed it.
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
                    created:
                      format: date-time
                      type: string
                    finalizers:
                      description: Finalizers are given while the object is terminating,
                        or has one whose effect is not known.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    group:
                      type: string
                    groups:
                      description: Groups are all the VolumeReplicationGroups that
                        select a PVC.
                      items:
                        description: GroupRole is a VolumeReplicationGroup, as namespace/name,
                          and its role.
                        properties:
                          name:
                            type: string
                          role:
                            description: Role is how far a VolumeReplicationGroup
                              has been demoted.
                            enum:
                            - Primary
                            - FinalSync
                            - Demoting
                            - Secondary
                            type: string
                        required:
                        - name
                        - role
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    holders:
                      description: Holders are the pods that use a PVC, and would
                        not go.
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
                    kind:
                      type: string
                    marks:
                      items:
                        description: Mark is one fact about a found object.
                        maxLength: 32
                        type: string
                      maxItems: 16
                      type: array
                      x-kubernetes-list-type: atomic
                    name:
                      type: string
                    namespace:
                      type: string
                    owner:
                      description: Owner is the last of its owners that could be named.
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
                    uid:
                      description: |-
                        UID is a type that holds unique ID values, including UUIDs.  Because we
                        don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                        intent and helps make sure that UIDs and names do not get conflated.
                      type: string
                    users:
                      description: Users are the top owners of the pods that use a
                        terminating PVC.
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
                    volume:
                      description: Volume is a PVC's PersistentVolume.
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                maxItems: 2000
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                description: ObservedGeneration is the generation of the question
                  that this answers.
                format: int64
                minimum: 0
                type: integer
              order:
                description: Order answers the spec's order.
                properties:
                  id:
                    type: string
                  message:
                    description: Message says why it was stopped, or what keeps it
                      from going on.
                    maxLength: 2048
                    type: string
                  refused:
                    description: Refused is set when it was stopped because admission
                      refuses one of its deletes.
                    type: boolean
                  state:
                    description: OrderState is how far an order has come.
                    enum:
                    - Pending
                    - Started
                    - Done
                    - Stopped
                    type: string
                required:
                - id
                - state
                type: object
              orderVersion:
                description: OrderVersion is the latest version of orders that the
                  agent can carry out. It gets no order of a later one.
                format: int32
                minimum: 0
                type: integer
              problem:
                description: Problem says why the agent cannot answer. The lists then
                  mean nothing.
                maxLength: 2048
                type: string
              shared:
                description: Shared is what something else on the cluster claims too.
                items:
                  description: SharedObject is an object, and who else claims it.
                  properties:
                    by:
                      maxLength: 512
                      type: string
                    group:
                      type: string
                    kind:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                  required:
                  - by
                  - kind
                  - name
                  type: object
                maxItems: 2000
                type: array
                x-kubernetes-list-type: atomic
              tooLarge:
                description: TooLarge is set, and the lists are left out, when the
                  workload has more objects than they can hold.
                type: boolean
              users:
                description: Users are the top owners of the pods that use the VRG's
                  PVCs.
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
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
