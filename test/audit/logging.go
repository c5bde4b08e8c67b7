// Package audit is the deletion audit. It reads the logs of the sandbox's API servers, and finds each deletion that
// nothing accounts for. It shares nothing with the product but the API types.
package audit

// The identities whose deletions must be accounted for, and those that decide whose deletion it is.
const (
	HubArgoCD         = "hub-argocd"
	LocalArgoCD       = "local-argocd"
	SubscriptionAgent = "subscription-agent"
	// Administrator is the scenario itself.
	Administrator = "admin"

	garbageCollector = "system:serviceaccount:kube-system:generic-garbage-collector"
	// The add-on's service accounts can be in any namespace.
	agentAccount   = ":failover-cleanup-agent"
	managerAccount = ":failover-cleanup-manager"
)

// ClusterPolicy is the audit policy of a managed cluster's API server.
const ClusterPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted]
rules:
- {level: None, users: ['system:serviceaccount:kube-system:namespace-controller']}
- {level: None, resources: [{group: '', resources: [events]}, {group: coordination.k8s.io}, {group: events.k8s.io}]}
- {level: Metadata, verbs: [delete, deletecollection]}
- level: Metadata
  verbs: [create, update, patch]
  resources: [{group: ramendr.openshift.io, resources: [volumereplicationgroups, volumereplicationgroups/status]}]
`

// HubPolicy is the audit policy of a hub's API server. It keeps the records, which are otherwise lost with the hub.
const HubPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted]
omitManagedFields: true
rules:
- level: RequestResponse
  verbs: [update, patch]
  resources: [{group: cleanup.open-cluster-management.io, resources: [failovercleanups/status]}]
- {level: Metadata, verbs: [create, delete], resources: [{group: argoproj.io, resources: [applications]}]}
- level: Metadata
  verbs: [update, patch]
  users: ['system:serviceaccount:failover-cleanup:failover-cleanup-manager']
  resources: [{group: argoproj.io, resources: [applications]}]
`

// Admission refuses nothing. A log entry names only the request, and these policies add what the object was.
const Admission = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: deleted}
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules: [{apiGroups: ['*'], apiVersions: ['*'], operations: [DELETE], resources: ['*']}]
  variables:
  - {name: annotations, expression: 'has(oldObject.metadata.annotations) ? oldObject.metadata.annotations : {}'}
  - {name: labels, expression: 'has(oldObject.metadata.labels) ? oldObject.metadata.labels : {}'}
  - {name: owners, expression: 'has(oldObject.metadata.ownerReferences) ? oldObject.metadata.ownerReferences : []'}
  auditAnnotations:
  - {key: kind, valueExpression: 'string(request.kind.kind)'}
  - {key: uid, valueExpression: 'string(oldObject.metadata.uid)'}
  - {key: no-effect, valueExpression: 'string(request.dryRun || has(oldObject.metadata.deletionTimestamp))'}
  - {key: owners, valueExpression: "variables.owners.map(o, string(o.kind) + '/' + string(o.uid)).join(' ')"}
  - {key: tracking-id, valueExpression: "string(variables.annotations[?'argocd.argoproj.io/tracking-id'].orValue(''))"}
  - {key: instance, valueExpression: "string(variables.labels[?'app.kubernetes.io/instance'].orValue(''))"}
  - {key: subscription, valueExpression: "string(variables.annotations[?'apps.open-cluster-management.io/hosting-subscription'].orValue(''))"}
  - {key: release, valueExpression: "string(variables.annotations[?'meta.helm.sh/release-name'].orValue(''))"}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: deleted}, spec: {policyName: deleted, validationActions: [Audit]}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: vrg}
spec:
  failurePolicy: Ignore
  matchConstraints:
    resourceRules:
    - {apiGroups: [ramendr.openshift.io], apiVersions: ['*'], operations: [CREATE, UPDATE], resources: [volumereplicationgroups, volumereplicationgroups/status]}
  variables:
  - {name: pvcs, expression: 'has(object.status) && has(object.status.protectedPVCs) ? object.status.protectedPVCs : []'}
  - {name: finalSync, expression: 'has(object.spec.runFinalSync) && object.spec.runFinalSync'}
  auditAnnotations:
  - {key: primary, valueExpression: "string(object.spec.replicationState == 'primary' && !has(object.metadata.deletionTimestamp))"}
  # The final sync of a VolSync PVC waits for its deletion.
  - key: pvcs
    valueExpression: >-
      variables.pvcs.filter(p, !(variables.finalSync && has(p.protectedByVolSync) && p.protectedByVolSync))
      .map(p, string(p[?'namespace'].orValue(object.metadata['namespace'])) + '/' + string(p.name)).join(' ')
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: vrg}, spec: {policyName: vrg, validationActions: [Audit]}}
`
