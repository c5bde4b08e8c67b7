package cli

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"failover-cleanup": func() { os.Exit(Main()) }})
}

func TestEachCommandPrintsItsTranscript(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		return errors.Join(os.CopyFS(filepath.Join(env.WorkDir, "example"), os.DirFS("../../examples/failover")),
			os.CopyFS(filepath.Join(env.WorkDir, "cases"), os.DirFS("../../test/cases")))
	}})
}
