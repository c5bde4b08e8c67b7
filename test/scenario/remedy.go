package scenario

import (
	"errors"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
)

// AwaitReason waits for a FailoverCleanup in this phase whose reasons include this one, with a message that has
// these parts. It gives the message.
func (w *Workload) AwaitReason(phase v1alpha1.Phase, reason string, parts ...string) (message string) {
	w.Helper()
	w.AwaitCleanup(string(phase)+" with "+reason+" "+strings.Join(parts, ", "), func(c *v1alpha1.FailoverCleanup) bool {
		return c.Status.Phase == phase && slices.ContainsFunc(c.Status.Reasons, func(r v1alpha1.Reason) bool {
			message = r.Message
			return r.Reason == reason && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(message, part) })
		})
	})
	return message
}

var printedKubectl = regexp.MustCompile("`(kubectl [^`]*)`")

// Follow runs each kubectl command of a message as it is printed, through a shell whose context is the hub.
func (w *Workload) Follow(message string) {
	w.Helper()
	kubectl, err := programs.Kubectl.Path(w.ctx())
	w.Must(err)
	commands := printedKubectl.FindAllStringSubmatch(message, -1)
	w.Must(Want(len(commands) > 0, "there is no command in %q", message))
	for _, command := range commands {
		if strings.Contains(command[1], "patch manifestwork") {
			if !w.RealRamen() {
				// The stand-in writes its VRGs with no work in between.
				w.Merge(w.From(), w.VRG(), "spec: {replicationState: primary}")
				continue
			}
			w.Eventually("Ramen has made its work anew on the restored hub", func() error {
				return Want(w.Exists(w.Hub, kube.Named(&workv1.ManifestWork{}, w.From().Name, w.vrgWork())), "it has not")
			})
		}
		cmd := exec.CommandContext(w.ctx(), "sh", "-c", `kubectl() { "$KUBECTL" "$@"; }; `+command[1])
		cmd.Env = []string{"KUBECTL=" + kubectl, "HOME=" + w.Hub.Dir,
			"KUBECONFIG=" + strings.Join([]string{w.Hub.Kubeconfig, w.East.Kubeconfig, w.West.Kubeconfig}, string(filepath.ListSeparator))}
		out, err := cmd.CombinedOutput()
		w.Must(Want(err == nil, "%s: %v: %s", command[1], err, out))
	}
}

// uidsOn gives the UIDs of those of the objects in a YAML stream that are on a cluster, and not being deleted.
func (w *Workload) uidsOn(c *sandbox.Cluster, documents string) map[string]types.UID {
	w.Helper()
	objects, err := kube.Parse(w.Fill(documents))
	w.Must(err)
	uids := map[string]types.UID{}
	for _, o := range objects {
		if w.Exists(c, o) && o.GetDeletionTimestamp() == nil {
			uids[o.GetKind()+" "+o.GetNamespace()+"/"+o.GetName()] = o.GetUID()
		}
	}
	return uids
}

// Keeps notes the objects of a YAML stream, which must all be on a cluster. It gives a check that they are the same still.
func (w *Workload) Keeps(c *sandbox.Cluster, documents string) (check func() error) {
	w.Helper()
	objects, err := kube.Parse(w.Fill(documents))
	before := w.uidsOn(c, documents)
	w.Must(errors.Join(err, Want(len(before) == len(objects), "of %d objects, %s has only %v", len(objects), c.Name, before)))
	return func() error {
		now := w.uidsOn(c, documents)
		return Want(maps.Equal(before, now), "on %s, %v became %v", c.Name, before, now)
	}
}
