// Package logging sets up the servers' log, with the flags that ACM's governance add-ons have.
package logging

import (
	"fmt"
	"io"
	"strconv"

	"github.com/go-logr/logr"
	"github.com/go-logr/zapr"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// New gives a logger. The level is error, info, debug, or a verbosity from -1 to 9; the encoder is console or json.
func New(out io.Writer, level, encoder string) (logr.Logger, error) {
	verbosity, known := map[string]int{"error": -2, "info": 0, "debug": 1}[level]
	if !known {
		var err error
		if verbosity, err = strconv.Atoi(level); err != nil || verbosity < -1 || verbosity > 9 {
			return logr.Logger{}, fmt.Errorf("--log-level is %q: use error, info, debug or a number from 0 to 9", level)
		}
	}
	config := zap.NewProductionEncoderConfig()
	config.EncodeTime = zapcore.ISO8601TimeEncoder
	format, known := map[string]func(zapcore.EncoderConfig) zapcore.Encoder{"console": zapcore.NewConsoleEncoder, "json": zapcore.NewJSONEncoder}[encoder]
	if !known {
		return logr.Logger{}, fmt.Errorf("--log-encoder is %q: use console or json", encoder)
	}
	threshold := zapcore.Level(-verbosity) //nolint:gosec // The range was checked.
	return zapr.NewLogger(zap.New(zapcore.NewCore(format(config), zapcore.Lock(zapcore.AddSync(out)), threshold))), nil
}
