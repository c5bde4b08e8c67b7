package load

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// expectation is how likely a file is to hold objects, going by its name.
type expectation int

const (
	// unlikely is a log, a page or a script. Those quote objects, so one is read only if it begins as one.
	unlikely expectation = iota
	possible
	likely
	// named is a file that the user named itself.
	named
)

var (
	errForeign   = errors.New("this is no file of objects")
	errArchive   = errors.New("this is an archive; unpack it, and give the folder")
	errTable     = errors.New("this is a table or a description; save the objects with -o yaml")
	errText      = errors.New("this is text, where objects should be")
	errBinary    = errors.New("this is not text in UTF-8, or in UTF-16 with a byte-order mark")
	errNoObjects = errors.New("this is empty, or has its objects in no form that kubectl writes; save it again with -o yaml")
)

var (
	likelyName   = regexp.MustCompile(`(?i)\.(ya?ml|json)$`)
	unlikelyName = regexp.MustCompile(`(?i)^\.|\.(logs?|md|html?|sh|py|js|css|png|pdf|docx|xlsx)(\.\d[\dT.-]*)?(\.(gz|xz|zst|bz2))?$`)

	looksLikeJSON   = regexp.MustCompile(`^(\[\s*)*\{\s*["}]`)
	beginsAsObjects = regexp.MustCompile(`^(\s*(#|---).*\n)*\s*(- |[\[{\s]*)["']?(apiVersion|kind|items|metadata|data|spec|status)["']?\s*:`)
	beginsAsTable   = regexp.MustCompile(`^((NAMESPACE\s+)?NAME(\s{2,}|\t|\r?\n)|Name:\s{2,}\S|[a-z0-9.]+/[a-z0-9.:-]+\r?(\n|$))`)
	onlyComments    = regexp.MustCompile(`^(\s*(#|---).*)*\s*$`)
	anyKind         = regexp.MustCompile(`^(?:- )?kind: *["']?(\w+)|^\{(?:"apiVersion": ?"[^"]*", ?)?"kind": ?"(\w+)"|^["']?(items)`)

	archives = []string{"\x1f\x8b", "PK\x03\x04", "\xfd7zXZ", "\x28\xb5\x2f\xfd", "7z\xbc\xaf", "Rar!\x1a", "BZh9"}
)

func expectationOf(path string) expectation {
	switch name := filepath.Base(path); {
	case likelyName.MatchString(name):
		return likely
	case unlikelyName.MatchString(name):
		return unlikely
	}
	return possible
}

func isArchive(start []byte) bool {
	const tarMagicAt = 257
	return slices.ContainsFunc(archives, func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }) ||
		bytes.HasPrefix(start[min(len(start), tarMagicAt):], []byte("ustar"))
}

func isBlank(start []byte) bool { return onlyComments.Match(start) }

func mentionsObjects(start []byte) bool {
	return bytes.Contains(start, []byte("apiVersion")) && bytes.Contains(start, []byte("metadata"))
}

// whyNotRead gives nil for a file that is worth parsing, and errForeign for one that cannot have held objects.
func whyNotRead(start []byte, expected expectation) error {
	switch {
	case beginsAsObjects.Match(start) && bytes.Contains(start, []byte("apiVersion")):
		return nil
	case expected == unlikely:
		return errForeign
	case beginsAsTable.Match(start):
		return errTable
	case bytes.IndexByte(start[:min(len(start), 64)], 0) >= 0:
		if expected == possible && !mentionsObjects(bytes.ReplaceAll(start, []byte{0}, nil)) {
			return errForeign
		}
		return errBinary
	}
	if first, _, _ := bytes.Cut(start, []byte("\n")); expected == possible && !isBlank(start) && !mentionsObjects(start) && !complaint.Match(first) {
		return errForeign
	}
	return nil
}

// holdsOnlyEvents reports whether a broken file is an audit log, or Events with no separators, as ODF gathers them.
func holdsOnlyEvents(path string) (only bool) {
	file, err := os.Open(path) //nolint:gosec // Reading the files that the user names is the job.
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	for text := newText(path, file); ; text.size = 0 {
		line, beginsLine, err := text.next()
		if err != nil {
			return only
		}
		if match := anyKind.FindSubmatch(line); beginsLine && match != nil {
			if only = string(bytes.Join(match[1:], nil)) == "Event"; !only {
				return false
			}
		}
	}
}
