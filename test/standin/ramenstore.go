package standin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

const kubeObjectsReady = "KubeObjectsReady"

// path gives a place in the store that the VRGs of both clusters share.
func (p *vrgPass) path(part string) string { return p.vrg.Namespace + "/" + p.vrg.Name + "/" + part }

func (p *vrgPass) pathOf(pvc *selectedPVC) string {
	return p.path("pvcs/" + pvc.Namespace + "/" + pvc.Name)
}

// portableAnnotations keeps Argo CD's marks, so a restored PVC names the old cluster's Application until the next sync.
func portableAnnotations(pvc *selectedPVC) map[string]string {
	kept := maps.Clone(pvc.Annotations)
	maps.DeleteFunc(kept, func(name, _ string) bool {
		return strings.HasPrefix(name, "pv.kubernetes.io/") || strings.HasPrefix(name, "volume.kubernetes.io/") || name == bindAgain
	})
	return kept
}

// archive saves a PVC, with its volumeName, if it has changed. So an old primary that returns overwrites nothing.
func (p *vrgPass) archive(pvc *selectedPVC, entry *ramenv1.ProtectedPVC) error {
	uploaded := conditionOf(ClusterDataProtected, true, "Uploaded", 0)
	if p.version == PlainRamen {
		meta.SetStatusCondition(&entry.Conditions, uploaded)
		return nil
	}
	data, err := json.Marshal(&PVC{
		ObjectMeta: metav1.ObjectMeta{Namespace: pvc.Namespace, Name: pvc.Name, Labels: pvc.Labels, Annotations: portableAnnotations(pvc)}, Spec: pvc.Spec,
	})
	if err != nil {
		return err
	}
	if uploaded.Message = fmt.Sprintf("checksum %x", crc32.ChecksumIEEE(data)); meta.SetStatusCondition(&entry.Conditions, uploaded) {
		p.Store.put(p.pathOf(pvc), data)
	}
	return nil
}

func (p *vrgPass) mustRestore() bool {
	return p.version != PlainRamen && p.isPrimary() && !meta.IsStatusConditionTrue(p.vrg.Status.Conditions, kubeObjectsReady)
}

// restore brings back, once for each promotion, what the last primary saved. It reports whether nothing is missing.
func (p *vrgPass) restore(ctx context.Context) (whole bool, err error) {
	if !p.mustRestore() {
		return true, nil
	}
	if p.vrg.Status.State != ramenv1.PrimaryState && slices.ContainsFunc(p.rbd, (*selectedPVC).deleted) {
		return false, errors.New("a PVC that is to be restored is still being deleted")
	}
	discovered := p.vrg.Spec.KubeObjectProtection != nil
	if whole = true; p.vrg.Spec.Action != "" {
		for _, path := range p.Store.names(p.path("pvcs/")) {
			err = errors.Join(err, p.restorePVC(ctx, path))
		}
		if err == nil && discovered {
			whole, err = p.Store.restore(ctx, p.path("objects"), p.Cluster)
		}
	}
	p.set(kubeObjectsReady, whole, "KubeObjectsRestored")
	if p.vrg.Status.KubeObjectProtection.CaptureToRecoverFrom = nil; err != nil || !whole || !discovered {
		return whole, err
	}
	return true, p.captureObjects(ctx)
}

// restorePVC makes the PV and then the PVC, and promotes their volume. It leaves a PVC that exists.
func (p *vrgPass) restorePVC(ctx context.Context, path string) error {
	var pvc PVC
	data, _ := p.Store.get(path)
	if err := json.Unmarshal(data, &pvc); err != nil {
		return err
	}
	if there, err := exists(ctx, p.Cluster, kube.Named(&PVC{}, pvc.Namespace, pvc.Name)); there || err != nil {
		return err
	}
	pv := volumeFor(&pvc)
	there, err := exists(ctx, p.Cluster, pv)
	switch {
	case err != nil:
		return err
	case !there:
		err = p.Cluster.Create(ctx, pv)
	case pv.Spec.ClaimRef == nil || pv.Spec.ClaimRef.UID != "":
		err = fmt.Errorf("PV %s is left from an earlier PVC", pv.Name)
	}
	if err != nil {
		return err
	}
	p.Storage.promote(p.volumeBehind(pv))
	return p.Cluster.Create(ctx, &pvc)
}

// captureOnDemotion is older Ramen's last capture in a relocation. What has been deleted by then is not restored.
func (p *vrgPass) captureOnDemotion(ctx context.Context) error {
	spec, last := p.vrg.Spec, p.vrg.Status.KubeObjectProtection.CaptureToRecoverFrom
	if p.version != OlderRamen || spec.Action != ramenv1.VRGActionRelocate || last == nil || p.vrg.Status.ObservedGeneration == p.vrg.Generation {
		return nil
	}
	// A stale VRG would have it capture again, after the deletions that waited for this.
	current := kube.Named(&VRG{}, p.vrg.Namespace, p.vrg.Name)
	if there, err := exists(ctx, p.Cluster, current); !there || current.Status.ObservedGeneration >= p.vrg.Generation {
		return err
	}
	return p.captureObjects(ctx)
}

// nextCapture gives the end of a primary's interval. Newer Ramen stops capturing for a final sync.
func (p *vrgPass) nextCapture() (due time.Time, captures bool) {
	protection, last := p.vrg.Spec.KubeObjectProtection, p.vrg.Status.KubeObjectProtection.CaptureToRecoverFrom
	if !p.isPrimary() || protection == nil || protection.CaptureInterval == nil || last == nil || p.version == PlainRamen || p.version == NewerRamen && p.inFinalSync() {
		return due, false
	}
	return last.StartTime.Add(protection.CaptureInterval.Duration), true
}

func (p *vrgPass) captureObjects(ctx context.Context) error {
	began := metav1.Now()
	objects, err := capture(ctx, p.Cluster, namespacesOf(p.vrg), p.vrg.Spec.KubeObjectProtection.KubeObjectSelector)
	if err != nil {
		return err
	}
	p.vrg.Status.KubeObjectProtection.CaptureToRecoverFrom = &ramenv1.KubeObjectsCaptureIdentifier{
		Number: 1, StartTime: began, EndTime: metav1.Now(), StartGeneration: p.vrg.Generation,
	}
	return p.Store.save(p.path("objects"), objects)
}
