package ocm

import (
	"cmp"
	"net/url"
	"strings"
)

// LocalClusterLabel is "true" on the ManagedCluster that is the hub itself, and is also that cluster's usual name.
const LocalClusterLabel = "local-cluster"

// Addresses gives the API server addresses that the ManagedCluster lists.
func Addresses(cluster *Cluster) []string {
	if cluster == nil {
		return nil
	}
	var addresses []string
	for _, config := range cluster.Spec.ManagedClusterClientConfigs {
		addresses = append(addresses, strings.TrimRight(config.URL, "/"))
	}
	return addresses
}

// Address gives the first of the cluster's Addresses, or nothing.
func Address(cluster *Cluster) string {
	return cmp.Or(Addresses(cluster)...)
}

// IsHub reports whether the managed cluster is the hub itself.
func IsHub(cluster *Cluster) bool {
	return cluster != nil && (cluster.Name == LocalClusterLabel || cluster.Labels[LocalClusterLabel] == "true")
}

// IsArgoCDAgent reports the address of a cluster that Argo CD reaches through argocd-agent.
func IsArgoCDAgent(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Query().Has("agentName")
}

// ClusterNamedIn gives the cluster in one of the addresses that ACM makes up for Argo CD, and no ManagedCluster lists:
// that of its proxy, of Argo CD's agent, or its placeholder. It also gives the same form of address for another cluster.
func ClusterNamedIn(address string) (cluster string, forCluster func(string) string) {
	parsed, err := url.Parse(address)
	if err != nil {
		return "", nil
	}
	if cluster = parsed.Query().Get("agentName"); cluster != "" {
		return cluster, func(other string) string {
			return strings.Replace(address, "agentName="+cluster, "agentName="+other, 1)
		}
	}
	if cluster = strings.Trim(parsed.Path, "/"); cluster != "" && parsed.Port() == "9092" {
		return cluster, func(other string) string { return parsed.Scheme + "://" + parsed.Host + "/" + other }
	}
	if cluster, found := strings.CutSuffix(parsed.Host, "-control-plane"); found {
		return cluster, func(other string) string { return "https://" + other + "-control-plane" }
	}
	return "", nil
}
