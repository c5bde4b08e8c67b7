package scan

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
)

// item is a Deployment as kubectl prints one, about 1 KiB of YAML.
const item = `- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      argocd.argoproj.io/tracking-id: app-GROUP:apps/Deployment:team-GROUP/web-NUMBER
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2026-01-01T00:00:00Z"
    generation: 1
    labels:
      app: web
      app.kubernetes.io/instance: app-GROUP
    name: web-NUMBER
    namespace: team-GROUP
    resourceVersion: "123456"
    uid: 085953d2-614a-55ce-bdec-6f0aff9b7f32
  spec:
    progressDeadlineSeconds: 600
    replicas: 1
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: web
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - image: registry.example.com/team/web:v1.2.3
          imagePullPolicy: IfNotPresent
          name: web
          terminationMessagePath: /dev/termination-log
        dnsPolicy: ClusterFirst
        restartPolicy: Always
  status:
    availableReplicas: 1
    observedGeneration: 1
    readyReplicas: 1
    replicas: 1
`

func writeList(b *testing.B, format string, objects int) string {
	b.Helper()
	start, each, between, end := "apiVersion: v1\nitems:\n", item, "", "kind: List\n"
	asJSON, err := yaml.YAMLToJSON([]byte(item))
	if format == "json" {
		start, each, between, end = `{"apiVersion":"v1","items":[`, strings.Trim(string(asJSON), "[]"), ",\n", `],"kind":"List"}`
	}
	file, createErr := os.Create(filepath.Join(b.TempDir(), "list"))
	if err := errors.Join(err, createErr); err != nil {
		b.Fatal(err)
	}
	out := bufio.NewWriter(file)
	before := start
	for i := range objects {
		_, _ = fmt.Fprint(out, before, strings.NewReplacer("NUMBER", fmt.Sprint(i), "GROUP", fmt.Sprint(i/50)).Replace(each))
		before = between
	}
	_, _ = out.WriteString(end)
	if err := errors.Join(out.Flush(), file.Close()); err != nil {
		b.Fatal(err)
	}
	return file.Name()
}

// BenchmarkScan reads one List in which every object is tracked, so that all are kept. The peak is the process's so far.
func BenchmarkScan(b *testing.B) {
	for _, objects := range []int{100_000, 1_000_000} {
		for _, format := range []string{"yaml", "json"} {
			b.Run(fmt.Sprint(objects, "/", format), func(b *testing.B) {
				east := map[string]snapshot.Source{"east": snapshot.Path(writeList(b, format, objects))}
				for b.Loop() {
					if result, err := Run(b.Context(), snapshot.Path("../../../../examples/failover/hub.yaml"), east); err != nil || len(result.Unowned) != objects/50 {
						b.Fatalf("the scan went wrong: %v", err)
					}
				}
				var peak float64
				status, _ := os.ReadFile("/proc/self/status")
				if _, rest, ok := strings.Cut(string(status), "VmHWM:"); ok {
					_, _ = fmt.Sscan(rest, &peak)
					b.ReportMetric(peak/1024, "peak-MiB")
				}
			})
		}
	}
}
