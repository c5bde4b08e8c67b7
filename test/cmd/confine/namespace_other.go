//go:build !linux

package main

import (
	"errors"
	"syscall"
)

func attributes(bool) *syscall.SysProcAttr { return nil }

func raiseLoopback() error { return errors.ErrUnsupported }
