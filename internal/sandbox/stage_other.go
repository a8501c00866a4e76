//go:build !linux

package sandbox

import "errors"

func stage([]Mount) ([]Mount, error) { return nil, errors.ErrUnsupported }
