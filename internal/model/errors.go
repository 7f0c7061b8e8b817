package model

import "fmt"

// InputError is a scenario that lacks what is asked of it, or a service that is not as it says.
type InputError struct{ error }

// NewInputError formats one as fmt.Errorf does.
func NewInputError(format string, args ...any) error { return InputError{fmt.Errorf(format, args...)} }

func (e InputError) Unwrap() error { return e.error }
