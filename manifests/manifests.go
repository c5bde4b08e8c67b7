// Package manifests embeds the CRDs, the hub's install and the agent's objects.
package manifests

import "embed"

// Files holds this folder's YAML, under the same paths.
//
//go:embed kustomization.yaml crds hub agent verify-approver
var Files embed.FS
