package load

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
)

// input is one source that is being read.
type input struct {
	Reader
	// aliased counts the values that YAML aliases have stood for.
	aliased atomic.Int64
	entered map[string]bool
	// problems names what may have held objects, and was not read.
	problems []string
}

// Path reads a file, or every file of objects below a folder. A broken file is an error if it was named itself.
// In a folder it is one of the problems, which make the result incomplete.
func (r Reader) Path(ctx context.Context, path string) (problems []string, err error) {
	in := &input{Reader: r, entered: map[string]bool{}}
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		err = in.folder(ctx, path)
	} else if err == nil {
		err = in.file(ctx, path, named)
	}
	return in.problems, err
}

// Stream reads one input, which errors call name.
func (r Reader) Stream(ctx context.Context, name string, raw io.Reader) (problems []string, err error) {
	in := &input{Reader: r}
	err = in.stream(ctx, name, raw, named)
	return in.problems, err
}

func (in *input) folder(ctx context.Context, path string) error {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || in.entered[resolved] {
		return err
	}
	in.entered[resolved] = true
	children, err := os.ReadDir(path)
	for _, child := range children {
		// macOS puts a binary "._name" beside each file that it archives.
		if child.Name() == ".git" || strings.HasPrefix(child.Name(), "._") {
			continue
		}
		file := filepath.Join(path, child.Name())
		switch err := in.child(ctx, file); {
		case ctx.Err() != nil:
			return ctx.Err()
		case err == nil:
		case !holdsOnlyEvents(file):
			in.problems = append(in.problems, "passed over "+err.Error())
		case in.Note != nil:
			in.Note("Passed over a broken file of Events, " + err.Error())
		}
	}
	return err
}

func (in *input) child(ctx context.Context, path string) error {
	info, err := os.Stat(path)
	switch expected := expectationOf(path); {
	case errors.Is(err, fs.ErrNotExist) && expected == unlikely:
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return in.folder(ctx, path)
	case info.Mode().IsRegular():
		return in.file(ctx, path, expected)
	}
	return nil
}

func (in *input) file(ctx context.Context, path string, expected expectation) error {
	file, err := os.Open(path) //nolint:gosec // Reading the files that the user names is the job.
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return in.stream(ctx, path, file, expected)
}

func (in *input) stream(ctx context.Context, name string, raw io.Reader, expected expectation) error {
	buffered := bufio.NewReader(raw)
	if magic, _ := buffered.Peek(512); isArchive(magic) && expected != unlikely {
		return at(name, 0, errArchive)
	}
	text := newText(name, buffered)
	start, err := text.start()
	if err == nil {
		err = whyNotRead(start, expected)
	}
	if errors.Is(err, errForeign) {
		return nil
	} else if err != nil {
		return at(name, 0, err)
	}
	objects := &assembler{Reader: in.Reader, file: name}
	isJSON, mayHoldObjects := looksLikeJSON.Match(start), mentionsObjects(start) || isBlank(start)
	if err := parseInOrder(ctx, in.cutter(text, isJSON), objects.take); err != nil {
		return err
	}
	if text.failure != nil {
		in.problems = append(in.problems, text.failure.Error())
	} else if !objects.found && mayHoldObjects && expected != named {
		return at(name, 0, errNoObjects)
	}
	return nil
}

func (in *input) cutter(text *text, isJSON bool) func(submit func(parser) error) error {
	return func(submit func(parser) error) error {
		first := yamlPiece{input: in, file: text.name, firstLine: 1}
		if isJSON {
			rest, err := cutJSON(text, submit)
			if rest == nil {
				return err
			}
			// Reading from memory cannot fail.
			first.text, _ = io.ReadAll(io.MultiReader(rest, bytes.NewReader(text.unread)))
			first.firstLine = text.line
		}
		return cutYAML(text, first, submit)
	}
}
