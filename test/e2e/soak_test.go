//go:build soak

package e2e

func init() { soak = true }
