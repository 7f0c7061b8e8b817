// Package cputime reads how much CPU this process has used.
package cputime

import (
	"syscall"
	"time"
)

// Used is the user and system time of all its threads since it started.
func Used() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
