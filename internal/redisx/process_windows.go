package redisx

import (
	"context"
	"errors"
	"os"
	"os/exec"
)

var errWindows = errors.New("pombo runs no private Redis on Windows; use --redis or --in-memory")

func takeServerLock(context.Context, string) (*os.File, error) { return nil, errWindows }

func launch(*exec.Cmd, *os.File, chan<- struct{}) error { return errWindows }
