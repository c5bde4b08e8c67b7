package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/kept"
)

// choiceValue is a flag that takes one of a few words.
type choiceValue struct {
	value   string
	allowed []string
}

// choice adds such a flag, with completion. The first word is the default.
func choice(cmd *cobra.Command, name, shorthand, usage string, allowed ...string) *choiceValue {
	value := &choiceValue{value: allowed[0], allowed: allowed}
	cmd.Flags().VarP(value, name, shorthand, usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)))
	return value
}

func (c *choiceValue) String() string { return c.value }

func (c *choiceValue) Type() string { return strings.Join(c.allowed, "|") }

func (c *choiceValue) Set(value string) error {
	if value = strings.ToLower(value); !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

// positiveDuration is a flag that takes a duration of more than zero.
type positiveDuration time.Duration

func (d *positiveDuration) String() string { return time.Duration(*d).String() }

func (d *positiveDuration) Type() string { return "duration" }

func (d *positiveDuration) Set(value string) error {
	parsed, err := time.ParseDuration(value)
	if err != nil {
		return err
	}
	if parsed <= 0 {
		return errors.New("it must be more than zero")
	}
	*d = positiveDuration(parsed)
	return nil
}

// dayDuration is a flag that takes a duration in hours or in days, or 0.
type dayDuration time.Duration

func (d *dayDuration) String() string {
	if *d == 0 {
		return "0"
	}
	return time.Duration(*d).String()
}

func (d *dayDuration) Type() string { return "duration" }

func (d *dayDuration) Set(value string) error {
	parsed, err := kept.ParseDuration(value)
	*d = dayDuration(parsed)
	return err
}
