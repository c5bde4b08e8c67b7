# The agent's objects on a managed cluster. The manager fills in the namespace, the image, the cluster's name and
# what an AddOnDeploymentConfig asks for.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: failover-cleanup-agent
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: failover-cleanup:agent
rules:
# The agent writes none of these, and reads no Secret. The manager adds the kinds that it learns.
- apiGroups: [""]
  resources: [configmaps, namespaces, persistentvolumeclaims, pods, replicationcontrollers, services]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [daemonsets, deployments, replicasets, statefulsets]
  verbs: [list, watch]
- apiGroups: [batch]
  resources: [cronjobs, jobs]
  verbs: [list, watch]
- apiGroups: [networking.k8s.io]
  resources: [ingresses]
  verbs: [list, watch]
- apiGroups: [kubevirt.io]
  resources: [virtualmachines, virtualmachineinstances]
  verbs: [list, watch]
- apiGroups: [cdi.kubevirt.io]
  resources: [datavolumes]
  verbs: [list, watch]
- apiGroups: [apps.openshift.io]
  resources: [deploymentconfigs]
  verbs: [list, watch]
- apiGroups: [route.openshift.io]
  resources: [routes]
  verbs: [list, watch]
- apiGroups: [argoproj.io]
  resources: [applications]
  verbs: [list, watch]
- apiGroups: [apps.open-cluster-management.io]
  resources: [helmreleases, subscriptions, subscriptionstatuses]
  verbs: [list, watch]
- apiGroups: [work.open-cluster-management.io]
  resources: [appliedmanifestworks]
  verbs: [list, watch]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [list, watch]
- apiGroups: [ramendr.openshift.io]
  resources: [volumereplicationgroups]
  verbs: [list, watch]
- apiGroups: [cleanup.open-cluster-management.io]
  resources: [orphanedworkloads]
  verbs: [list, watch, create, patch, delete, deletecollection]
# Keeping an old copy's data. The right to delete a snapshot is lent by name, when that one is due.
- apiGroups: [""]
  resources: [persistentvolumes]
  verbs: [list]
- apiGroups: [snapshot.storage.k8s.io]
  resources: [volumesnapshotclasses]
  verbs: [list]
- apiGroups: [snapshot.storage.k8s.io]
  resources: [volumesnapshots]
  verbs: [list, create]
- apiGroups: [cleanup.open-cluster-management.io]
  resources: [savedcopies]
  verbs: [list, create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: failover-cleanup:agent
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: failover-cleanup:agent
subjects:
- kind: ServiceAccount
  name: failover-cleanup-agent
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: failover-cleanup:agent
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [failover-cleanup]
  verbs: [get, update]
# The journal of cascades, by which an agent that restarts with no hub can still halt them.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [create]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [failover-cleanup-cascades]
  verbs: [get, patch]
# The service account owns both, so that they go with the add-on.
- apiGroups: [""]
  resources: [serviceaccounts]
  resourceNames: [failover-cleanup-agent]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: failover-cleanup:agent
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: failover-cleanup:agent
subjects:
- kind: ServiceAccount
  name: failover-cleanup-agent
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: failover-cleanup-agent
spec:
  replicas: 1
  # A blind agent is not ready, and must not keep its replacement from starting.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: failover-cleanup-agent
  template:
    metadata:
      labels:
        app.kubernetes.io/name: failover-cleanup-agent
    spec:
      serviceAccountName: failover-cleanup-agent
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
      - name: agent
        args:
        - agent
        - --hub-kubeconfig=/var/run/hub/kubeconfig
        - --health-address=:8081
        env:
        - name: POD_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
        - name: GOGC
          value: "30"
        ports:
        - name: health
          containerPort: 8081
        livenessProbe:
          httpGet:
            path: /healthz
            port: health
        readinessProbe:
          httpGet:
            path: /readyz
            port: health
        # docs/performance.md has the measurements behind these and GOGC.
        resources:
          requests:
            cpu: 10m
            memory: 64Mi
          limits:
            cpu: "1"
            memory: 256Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        volumeMounts:
        - name: hub
          mountPath: /var/run/hub
          readOnly: true
      volumes:
      - name: hub
        secret:
          secretName: failover-cleanup-hub-kubeconfig
