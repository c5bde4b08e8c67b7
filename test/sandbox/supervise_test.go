package sandbox

import (
	"context"
	"testing"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/failover-cleanup/failover-cleanup/test/process"
)

func TestASupervisedProgramIsStartedAgainAfterACrash(t *testing.T) {
	c := &Cluster{Dir: t.TempDir(), life: t.Context(), processes: map[string]*process.Process{}}
	spec := process.Spec{Path: "sleep", Args: []string{"600"}, Log: c.file("operator.log")}
	if err := c.Replace("operator", spec); err != nil {
		t.Fatal(err)
	}
	crashed := c.Process("operator")
	stop := c.supervise("operator", spec, c.Dir)

	crashed.Kill()
	err := wait.PollUntilContextTimeout(t.Context(), pollInterval, startTimeout, true, func(context.Context) (bool, error) {
		return !c.Process("operator").Exited(), nil
	})
	if err != nil {
		t.Errorf("it was not started again: %v", err)
	}

	stop()
	if !c.Process("operator").Exited() {
		t.Error("it outlives its supervisor")
	}
}
