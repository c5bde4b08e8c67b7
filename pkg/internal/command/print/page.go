// Package print writes the commands' results for people. All that it prints passes through phrase.Plain.
package print

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// Page is text on its way to a terminal or a file.
type Page struct {
	// Flags are the words, such as --context, that a suggested command needs to reach the same hub.
	Flags []string
	// Program is how the user runs us.
	Program string

	out    io.Writer
	colour bool
	text   strings.Builder
}

// NewPage gives a page that uses colour only on a terminal, and never with NO_COLOR set.
func NewPage(out io.Writer) *Page {
	return &Page{out: out, colour: IsTerminal(out) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// IsTerminal reports whether a person watches the writer.
func IsTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Flush writes what has been put on the page.
func (p *Page) Flush() error {
	_, err := io.WriteString(p.out, p.text.String())
	p.text.Reset()
	return err
}

// cell is a word that may be coloured.
type cell struct{ text, colour string }

const (
	red    = "31"
	green  = "32"
	yellow = "33"
	bold   = "1"
)

func plain(format string, arguments ...any) cell {
	return cell{text: fmt.Sprintf(format, arguments...)}
}

func verdictCell(phase v1alpha1.Phase) cell {
	colours := map[v1alpha1.Phase]string{
		v1alpha1.PhaseBlocked: red, v1alpha1.PhaseWaiting: yellow, v1alpha1.PhaseNeedsApproval: yellow,
		v1alpha1.PhaseReady: green, v1alpha1.PhaseCleaned: green,
	}
	return cell{string(phase), colours[phase]}
}

// Line writes one line.
func (p *Page) Line(format string, arguments ...any) { p.cells(plain(format, arguments...)) }

func (p *Page) heading(format string, arguments ...any) {
	if p.text.Len() > 0 {
		p.text.WriteString("\n")
	}
	p.cells(cell{fmt.Sprintf(format, arguments...), bold})
}

func (p *Page) section(title string, lines []string) {
	if len(lines) > 0 {
		p.heading("%s", title)
	}
	for _, line := range lines {
		p.Line("  %s", line)
	}
}

func (p *Page) cells(cells ...cell) {
	for _, c := range cells {
		if safe := phrase.Plain(c.text); p.colour && c.colour != "" {
			p.text.WriteString("\x1b[" + c.colour + "m" + safe + "\x1b[0m")
		} else {
			p.text.WriteString(safe)
		}
	}
	p.text.WriteString("\n")
}

// table aligns its columns by what is visible, which text/tabwriter cannot do around colour codes.
func (p *Page) table(indent string, rows [][]cell) {
	width := func(c cell) int { return utf8.RuneCountInString(phrase.Plain(c.text)) }
	widths := map[int]int{}
	for _, row := range rows {
		for i, c := range row {
			widths[i] = max(widths[i], width(c))
		}
	}
	for _, row := range rows {
		line := []cell{{text: indent}}
		for i, c := range row {
			if line = append(line, c); i < len(row)-1 {
				line = append(line, cell{text: strings.Repeat(" ", widths[i]-width(c)+2)})
			}
		}
		p.cells(line...)
	}
}

func header(names ...string) []cell {
	cells := make([]cell, len(names))
	for i, name := range names {
		cells[i] = cell{text: name}
	}
	return cells
}

// command writes a command that is safe to paste.
func (p *Page) command(words ...string) {
	line := "  " + p.Program
	for _, word := range append(words, p.Flags...) {
		line += " " + phrase.Shell(word)
	}
	p.Line("%s", line)
}

func (p *Page) list(indent string, refs []kube.Ref) {
	for _, ref := range refs {
		p.Line("%s%s", indent, ref)
	}
}

// few names the first items and counts the rest.
func few(items []string, shown int) string {
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}
