package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/test/programs"
)

// assets describes a folder of real programs that the user supplies in an environment variable.
type assets struct {
	variable string
	// holds says in words what belongs in it. files are patterns that must each match.
	holds           string
	programs, files []string
}

// find gives the folder, or "" if the variable is not set. A relative path counts from the top of the checkout.
func (a assets) find() (string, error) {
	dir := os.Getenv(a.variable)
	if dir == "" {
		return "", nil
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(programs.Root(), dir)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s names %s, which is no folder. It must hold %s", a.variable, dir, a.holds)
	}
	var missing []string
	for _, program := range a.programs {
		if _, err := exec.LookPath(filepath.Join(dir, program)); err != nil {
			missing = append(missing, "the program "+program)
		}
	}
	for _, pattern := range a.files {
		if _, err := readAll(dir, pattern); err != nil {
			missing = append(missing, pattern)
		}
	}
	if len(missing) > 3 {
		missing = append(missing[:3], fmt.Sprint(len(missing)-3, " more"))
	}
	if len(missing) > 0 {
		return "", fmt.Errorf("%s names %s, which lacks %s. It must hold %s", a.variable, dir, strings.Join(missing, ", "), a.holds)
	}
	return dir, nil
}
