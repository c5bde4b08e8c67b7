// Package gather saves what scan and check read, so that they say the same of the files.
package gather

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/check"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/scan"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot/load"
)

const (
	hubFolder = "hub"
	// problemsFile is written as kubectl writes its errors, which make a later scan incomplete too.
	problemsFile = "incomplete.txt"
)

// Folder is what was saved of the hub or of one cluster.
type Folder struct {
	Name, Path string
	Objects    int
	// Problems says what could not be read.
	Problems []string
}

// Run saves the hub, which comes first in the result, and the clusters below dir. It saves by watching what
// scan and check read, and so cannot miss any of it.
func Run(ctx context.Context, dir string, hub snapshot.Source, clusters map[string]snapshot.Source) ([]*Folder, error) {
	folders := []*Folder{{Name: hubFolder, Path: filepath.Join(dir, hubFolder)}}
	saved := map[string]snapshot.Source{}
	for _, name := range slices.Sorted(maps.Keys(clusters)) {
		if name == hubFolder || len(validation.IsDNS1123Subdomain(name)) > 0 {
			return nil, fmt.Errorf("a cluster cannot be saved as %q: use its ManagedCluster's name, which must not be %s", name, hubFolder)
		}
		folder := &Folder{Name: name, Path: filepath.Join(dir, name)}
		folders, saved[name] = append(folders, folder), saving{source: clusters[name], folder: folder}
	}
	for _, folder := range folders {
		if entries, err := os.ReadDir(folder.Path); len(entries) > 0 {
			return nil, fmt.Errorf("%s is not empty, and objects that have since gone would pass for present; give a new folder", folder.Path)
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	_, _, err := check.Read(ctx, saving{source: hub, folder: folders[0]}, saved, scan.Parts)
	return folders, err
}

// saving is a Source that writes to a folder what is read from it.
type saving struct {
	source snapshot.Source
	folder *Folder
}

func (s saving) Read(ctx context.Context, into load.Reader, needs []snapshot.Need) (problems []string, err error) {
	// This stands until the end, so that an interrupted run leaves nothing that looks whole.
	if err := errors.Join(os.MkdirAll(s.folder.Path, 0o700), s.writeProblems([]string{"gather did not finish"})); err != nil {
		return nil, err
	}
	files := lists{dir: s.folder.Path, open: map[schema.GroupKind]*list{}}
	problems, err = snapshot.Watched{Source: s.source, See: func(o *load.Object) error {
		s.folder.Objects++
		return files.add(o)
	}}.Read(ctx, into, needs)
	if err = errors.Join(err, files.close()); err != nil {
		return nil, err
	}
	s.folder.Problems = problems
	return problems, s.writeProblems(problems)
}

func (s saving) writeProblems(problems []string) error {
	path := filepath.Join(s.folder.Path, problemsFile)
	if len(problems) == 0 {
		return os.Remove(path)
	}
	var text strings.Builder
	for _, problem := range problems {
		text.WriteString("error: " + phrase.Plain(problem) + "\n")
	}
	return os.WriteFile(path, []byte(text.String()), 0o600)
}

// lists writes a JSON List for each kind, with an object on each line.
type lists struct {
	dir  string
	open map[schema.GroupKind]*list
}

type list struct {
	file *os.File
	out  *bufio.Writer
}

func (l lists) add(o *load.Object) error {
	data, err := withoutSecrets(o)
	if err != nil {
		return err
	}
	separator := ",\n"
	if l.open[o.Kind] == nil {
		path := filepath.Join(l.dir, url.PathEscape(o.Kind.String())+".json")
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) //nolint:gosec // The user names the folder.
		if err != nil {
			return err
		}
		l.open[o.Kind], separator = &list{file: file, out: bufio.NewWriter(file)}, `{"apiVersion":"v1","kind":"List","items":[`+"\n"
	}
	_, err = fmt.Fprintf(l.open[o.Kind].out, "%s%s", separator, data)
	return err
}

func (l lists) close() (err error) {
	for _, list := range l.open {
		_, writeErr := list.out.WriteString("\n]}\n")
		err = errors.Join(err, writeErr, list.out.Flush(), list.file.Close())
	}
	return err
}
