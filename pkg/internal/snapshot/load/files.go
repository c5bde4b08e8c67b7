package load

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const sniffBytes = 32 << 10

var errArchive = errors.New("this is an archive; unpack it, and give the folder")

// Path reads a file, or every file of objects below a folder.
func (r Reader) Path(ctx context.Context, path string) error {
	return r.run(ctx, func(p *pipeline) error {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		if !info.IsDir() {
			return p.file(path, true)
		}
		w := walk{pipeline: p, entered: map[string]bool{}}
		if err := w.folder(path); err != nil || w.read > 0 || w.archive == "" {
			return err
		}
		return at(w.archive, 0, errArchive)
	})
}

// Stream reads one input, which errors call name.
func (r Reader) Stream(ctx context.Context, name string, in io.Reader) error {
	return r.run(ctx, func(p *pipeline) error { return p.stream(name, in, true) })
}

type walk struct {
	*pipeline
	entered map[string]bool
	read    int
	archive string
}

func (w *walk) folder(path string) error {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || w.entered[resolved] {
		return err
	}
	w.entered[resolved] = true
	children, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, child := range children {
		// macOS puts a binary "._name" beside each file that it archives.
		if child.Name() == ".git" || strings.HasPrefix(child.Name(), "._") {
			continue
		}
		if err := w.child(filepath.Join(path, child.Name())); err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) child(path string) error {
	promised := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !promised:
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return w.folder(path)
	case !info.Mode().IsRegular():
		return nil
	}
	switch err := w.file(path, promised); {
	case errors.Is(err, errArchive) && !promised && !packedObjects.MatchString(path):
		w.archive = path
	case errors.Is(err, errStray):
	case err != nil:
		return err
	default:
		w.read++
	}
	return nil
}

func (p *pipeline) file(path string, promised bool) error {
	file, err := os.Open(path) //nolint:gosec // Reading the files that the user names is the job.
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return p.stream(path, file, promised)
}

var (
	errStray      = errors.New("not a file of objects")
	packedObjects = regexp.MustCompile(`(?i)\.(ya?ml|json)\.\w+$`)
	looksLikeJSON = regexp.MustCompile(`^\s*(\[\s*)?\{\s*["}]`)
	// A file that does not promise by its name to hold objects must begin like one. Logs quote objects, but further down.
	beginsAsYAML = regexp.MustCompile(`^(\s*(#[^\n]*|---[^\n]*|%YAML[^\n]*)\n)*\s*(- )?["']?(apiVersion|kind|items|metadata|data|spec|status)["']?:\s`)
	beginsAsJSON = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"(apiVersion|kind|items|metadata|data|spec|status)"\s*:`)
	archives     = []string{"\x1f\x8b", "PK\x03\x04", "\xfd7zXZ", "\x28\xb5\x2f\xfd", "7z\xbc\xaf", "Rar!\x1a", "BZh9"}
)

// stream reads one file. Unless it is promised to hold objects, one that does not look it gives errStray.
func (p *pipeline) stream(name string, raw io.Reader, promised bool) error {
	in := bufio.NewReaderSize(raw, sniffBytes)
	start, _ := in.Peek(512)
	if slices.ContainsFunc(archives, func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }) ||
		len(start) > 262 && string(start[257:262]) == "ustar" {
		return at(name, 0, errArchive)
	}
	in = bufio.NewReaderSize(transform.NewReader(in, unicode.BOMOverride(encodingOf(start).NewDecoder())), sniffBytes)
	start, err := in.Peek(sniffBytes)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return at(name, 0, err)
	case !promised && (!bytes.Contains(start, []byte("apiVersion")) || !beginsAsYAML.Match(start) && !beginsAsJSON.Match(start)):
		return errStray
	case bytes.IndexByte(start[:min(len(start), 64)], 0) >= 0:
		return at(name, 1, fmt.Errorf("this is not text in UTF-8 or UTF-16"))
	case looksLikeJSON.Match(start):
		return p.json(name, in)
	}
	return p.yaml(name, in, 1)
}

// encodingOf recognizes UTF-16 that has no byte-order mark by the zero in its first character.
func encodingOf(start []byte) encoding.Encoding {
	switch {
	case len(start) >= 2 && start[0] != 0 && start[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case len(start) >= 2 && start[0] == 0 && start[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return unicode.UTF8
}
