package scenario

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
)

// Repository is a local Git repository.
type Repository struct {
	Fleet
	Path string
}

// NewRepository makes an empty repository.
func (f Fleet) NewRepository(name string) Repository {
	f.Helper()
	r := Repository{f, filepath.Join(f.Dir, "git", name)}
	f.Must(os.MkdirAll(r.Path, 0o750))
	r.git("init", "--quiet", "--initial-branch=main")
	return r
}

// URL is the repository's address for Argo CD.
func (r Repository) URL() string { return "file://" + r.Path }

// Commit writes the files and commits them.
func (r Repository) Commit(files map[string]string) {
	r.Helper()
	for name, content := range files {
		path := filepath.Join(r.Path, name)
		r.Must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(content), 0o600)))
	}
	r.git("add", ".")
	r.git("-c", "user.name=sandbox", "-c", "user.email=sandbox@example.com", "commit", "--quiet", "--message=Change the manifests")
}

func (r Repository) git(args ...string) {
	r.Helper()
	cmd := exec.CommandContext(r.ctx(), "git", args...)
	cmd.Dir, cmd.Env = r.Path, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := cmd.CombinedOutput(); err != nil {
		r.Fatalf("git %v: %v: %s", args, err, out)
	}
}
