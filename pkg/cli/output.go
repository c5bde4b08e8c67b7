package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/print"
)

// output is the -o flag.
type output struct {
	cmd    *cobra.Command
	format *choiceValue
}

// outputFlag takes the formats that a command has besides the usual three.
func outputFlag(cmd *cobra.Command, more ...string) output {
	return output{cmd, choice(cmd, "output", "o", "the output format", append([]string{"table", "json", "yaml"}, more...)...)}
}

func (o output) forPeople() bool { return o.format.value == "table" }

// write prints the value, or for people the page that draw fills.
func (o output) write(value any, page *print.Page, draw func()) error {
	if o.forPeople() {
		draw()
		return page.Flush()
	}
	data, err := json.MarshalIndent(value, "", "  ")
	data = append(escapeInvisible(data), '\n')
	if err == nil && o.format.value == "yaml" {
		data, err = yaml.JSONToYAML(data)
	}
	if err == nil {
		_, err = o.cmd.OutOrStdout().Write(data)
	}
	return err
}

// escapeInvisible escapes what JSON may hold raw but a terminal would act on.
func escapeInvisible(data []byte) []byte {
	var out strings.Builder
	for _, r := range string(data) {
		if r == '\n' || unicode.IsPrint(r) || utf16.RuneLen(r) != 1 {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	return []byte(out.String())
}
