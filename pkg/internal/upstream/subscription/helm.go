package subscription

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

const (
	// ReleaseFinalizer has the Subscription agent uninstall a release before its HelmRelease goes.
	ReleaseFinalizer = "uninstall-helm-release"
	// HelmKeepMark is the annotation that makes Helm leave an object, if the release's manifest has it.
	HelmKeepMark = helmPolicyAnnotation + ": keep"

	helmPolicyAnnotation = "helm.sh/resource-policy"

	// A longer name is cut to this length, and then ends in a hash of the whole.
	maxReleaseName = 31
	suffixDigits   = 5
)

// HelmRelease is the part of one that we read.
type HelmRelease struct {
	Status struct {
		DeployedRelease struct {
			Manifest string `json:"manifest"`
		} `json:"deployedRelease"`
	} `json:"status"`
}

// Release is what uninstalling goes by. It holds only names and marks, since a manifest can hold Secrets.
type Release struct {
	// Listed is false when there is no manifest, or it cannot be parsed.
	Listed  bool
	Objects []ReleaseObject
}

// ReleaseObject is one object of a manifest. It has a namespace only if the manifest gives one.
type ReleaseObject struct {
	kube.Ref
	Keep bool
}

type manifestDocument struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name        string            `json:"name"`
		Namespace   string            `json:"namespace,omitempty"`
		Annotations map[string]string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Items []manifestDocument `json:"items,omitempty"`
}

// HelmKeeps is Helm's own reading of its mark.
func HelmKeeps(annotations map[string]string) bool {
	return strings.EqualFold(strings.TrimSpace(annotations[helmPolicyAnnotation]), "keep")
}

// ParseManifest reads a release's manifest.
func ParseManifest(manifest string) *Release {
	release := &Release{Listed: manifest != ""}
	for documents := utilyaml.NewYAMLReader(bufio.NewReader(strings.NewReader(manifest))); ; {
		text, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return release
		}
		var document manifestDocument
		if err != nil || yaml.Unmarshal(text, &document) != nil {
			return &Release{}
		}
		release.add(document, HelmKeeps(document.Metadata.Annotations))
	}
}

// add gives a List's items the List's own mark, since Helm keeps or deletes whole documents.
func (r *Release) add(document manifestDocument, keep bool) {
	for _, item := range document.Items {
		r.add(item, keep)
	}
	if named := document.Metadata; document.Kind != "" && named.Name != "" {
		group := schema.FromAPIVersionAndKind(document.APIVersion, document.Kind).Group
		r.Objects = append(r.Objects, ReleaseObject{Ref: kube.Ref{Group: group, Kind: document.Kind, Namespace: named.Namespace, Name: named.Name}, Keep: keep})
	}
}

// Manifest gives a manifest that parses to the same Release, and holds nothing else.
func (r *Release) Manifest() string {
	if !r.Listed {
		return ""
	}
	text := "---\n"
	for _, o := range r.Objects {
		document := manifestDocument{APIVersion: schema.GroupVersion{Group: o.Group, Version: "v1"}.String(), Kind: o.Kind}
		if document.Metadata.Name, document.Metadata.Namespace = o.Name, o.Namespace; o.Keep {
			document.Metadata.Annotations = map[string]string{helmPolicyAnnotation: "keep"}
		}
		// Strings always marshal.
		line, _ := json.Marshal(document)
		text += string(line) + "\n---\n"
	}
	return text
}

// ReleaseStem gives a release's name without what it has from its Subscription's UID, which differs on each cluster.
func ReleaseStem(release string, subscriptions []types.UID) string {
	stem, suffix := release[:max(0, len(release)-suffixDigits)], release[max(0, len(release)-suffixDigits):]
	fromUID := slices.ContainsFunc(subscriptions, func(uid types.UID) bool { return strings.HasPrefix(string(uid), suffix) })
	isHash := len(release) == maxReleaseName && strings.Trim(suffix, "0123456789abcdef") == ""
	if strings.HasSuffix(stem, "-") && (fromUID || isHash) {
		return stem
	}
	return release
}
