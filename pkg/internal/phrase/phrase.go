// Package phrase keeps names and messages from a cluster harmless and short wherever they are shown.
package phrase

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unique"
)

// Plain escapes whatever a terminal would act on or hide: control codes, line breaks, direction marks.
func Plain(s string) string {
	var out strings.Builder
	for _, r := range s {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

var shellWord = regexp.MustCompile(`^[A-Za-z0-9_./:@-][A-Za-z0-9_./:=@,-]*$`)

// Shell makes s one word of a command that is safe to paste.
func Shell(s string) string {
	if shellWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(Plain(s), "'", `'\''`) + "'"
}

// Digest is a hash of the parts, as so many hexadecimal digits.
func Digest(digits int, parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write([]byte(strconv.Itoa(len(part)) + ":" + part))
	}
	return hex.EncodeToString(hash.Sum(nil))[:digits]
}

// Clip shortens s to at most limit bytes.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	const tail = "…"
	return strings.ToValidUTF8(s[:limit-len(tail)], "") + tail
}

// List names the first few items and counts the rest.
func List[T any](items []T) string {
	const shown = 4
	names := Strings(items)
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// Strings formats each item.
func Strings[T any](items []T) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = fmt.Sprint(item)
	}
	return names
}

// Count gives "1 object" or "2 objects".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Shared gives one copy of a string that many objects repeat, apart from whatever it was cut from.
func Shared(s string) string {
	return unique.Make(s).Value()
}

// About names the items, and says of them what fits one or many. It is empty for none.
func About[T any](items []T, one, many string) string {
	switch len(items) {
	case 0:
		return ""
	case 1:
		return List(items) + " " + one
	}
	return List(items) + " " + many
}
