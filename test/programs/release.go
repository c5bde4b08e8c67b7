package programs

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// The commits of the releases, whose agents and stored objects every later one must get on with.
const (
	FirstRelease  = "dd02b0725f047a5c773cd9f74ec3ae2fca6ba61b"
	SecondRelease = "4b21d2460bc55e72fd63c7bb7130eda60613546d"
)

// Release checks a commit of this repository out into the user's cache and builds it, once. It gives the folder,
// which has that commit's manifests, and the binary.
func Release(ctx context.Context, commit string) (dir, binary string, err error) {
	dir, err = Cached("tools", "release-"+commit, func(target string) error {
		if err := os.RemoveAll(target); err != nil {
			return err
		}
		for _, args := range [][]string{{"clone", "--quiet", "--no-checkout", Root(), target}, {"-C", target, "checkout", "--quiet", commit}} {
			if out, err := exec.CommandContext(ctx, "git", args...).CombinedOutput(); err != nil {
				return fmt.Errorf("git %s (the checkout needs its history): %w: %s", strings.Join(args, " "), err, out)
			}
		}
		_, err := Go(ctx, target, "build", "-ldflags=-s", "-o", "failover-cleanup", "./cmd/failover-cleanup")
		return err
	})
	return dir, filepath.Join(dir, "failover-cleanup"), err
}
