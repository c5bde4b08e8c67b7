apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: failover-cleanup-approver
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [cleanup.open-cluster-management.io]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE]
      resources: [failovercleanups]
  matchConditions:
  - name: approval-is-new
    expression: >-
      has(object.spec.approval) &&
      (oldObject == null || !has(oldObject.spec.approval) || oldObject.spec.approval != object.spec.approval)
  # A hub restore creates finished records, with the approvals that they had.
  - name: not-a-restored-record
    expression: oldObject != null || !has(object.spec.finalStatus)
  validations:
  - expression: has(object.spec.approval.by) && object.spec.approval.by == request.userInfo.username
    messageExpression: "'spec.approval.by must be your own user name, ' + request.userInfo.username"
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: failover-cleanup-approver
spec:
  policyName: failover-cleanup-approver
  validationActions: [Deny]
