// Package testbed holds what the tests of several packages share.
package testbed

import (
	"flag"
	"os"
	"runtime"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// RequireEnv names the variable that turns a skip for want of Docker, PostgreSQL or Redis into a failure.
const RequireEnv = "SETPOINT_TEST_REQUIRE_ALL"

// Need skips the test, with the reason, if something that it needs is missing.
func Need(t testing.TB, missing error) {
	t.Helper()
	switch {
	case missing == nil:
	case os.Getenv(RequireEnv) != "":
		t.Fatalf("%s is set, but %v", RequireEnv, missing)
	default:
		t.Skip(missing)
	}
}

// Alone keeps the test from running beside another, in any package, that calls it.
// One that cleans up after killed runs would take what another has set up as such.
func Alone(t *testing.T) {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	lock, err := os.Open(here)
	if err == nil {
		t.Cleanup(func() { _ = lock.Close() })
		err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Property checks a property from a fixed seed, unless -rapid.seed gives another.
func Property(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		if err := seed.Value.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// Eventually waits for a condition, for far longer than it should take.
func Eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for !holds() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(10 * time.Millisecond)
	}
}
