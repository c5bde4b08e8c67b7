package appset

import (
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// localApplication gives the cluster's own Application whose objects could carry this name, if it has one.
func localApplication(c *cluster.Cluster, name string) (first *cluster.Object) {
	for _, app := range c.Applications() {
		tracks := name == app.Name || name == argocd.InstanceName(app.Namespace, app.Name, "elsewhere")
		if tracks && (first == nil || app.Namespace < first.Namespace) {
			first = app
		}
	}
	return first
}

// Tracked groups, by Application, the objects whose tracking annotation is their own and that no local Application manages.
func Tracked(c *cluster.Cluster) map[string][]kube.Ref {
	tracked := map[string][]kube.Ref{}
	for name := range c.Carried() {
		if localApplication(c, name) != nil {
			continue
		}
		for _, o := range c.Carrying(name) {
			if o.Application == name && o.NamesItself && !o.Keep && !c.IsDestination(o) {
				tracked[name] = append(tracked[name], o.Ref)
			}
		}
	}
	return tracked
}
