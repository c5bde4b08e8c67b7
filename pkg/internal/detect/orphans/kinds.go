package orphans

import "k8s.io/apimachinery/pkg/runtime/schema"

// Watched are the resources in which orphans are looked for, where a cluster has them. Never Secrets.
var Watched = []schema.GroupResource{
	{Resource: "configmaps"},
	{Resource: "namespaces"},
	{Resource: "persistentvolumeclaims"},
	{Resource: "services"},
	{Group: "apps", Resource: "daemonsets"},
	{Group: "apps", Resource: "deployments"},
	{Group: "apps", Resource: "statefulsets"},
	{Group: "batch", Resource: "cronjobs"},
	{Group: "batch", Resource: "jobs"},
	{Group: "networking.k8s.io", Resource: "ingresses"},
	{Group: "kubevirt.io", Resource: "virtualmachines"},
	{Group: "cdi.kubevirt.io", Resource: "datavolumes"},
	{Group: "apps.openshift.io", Resource: "deploymentconfigs"},
	{Group: "route.openshift.io", Resource: "routes"},
}
