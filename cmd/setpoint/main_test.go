package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/setpoint/setpoint/internal/testbed"
	"github.com/setpoint/setpoint/internal/testbed/api"
)

func TestMain(m *testing.M) {
	testbed.ServeStubIfAsked()
	api.ServeIfAsked()
	testscript.Main(m, map[string]func(){"setpoint": main})
}

// The scripts use the program as a person would.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:             "testdata",
		ContinueOnError: true,
		Setup: func(env *testscript.Env) error {
			stub := testbed.StubCommand()
			env.Setenv("STUB", stub[0])
			env.Setenv("DOCKER_HOST", "unix://"+env.WorkDir+"/no-engine")
			root, err := os.Getwd()
			env.Setenv("REPO", root+"/../..")
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE ARGS... runs setpoint and checks its exit code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code := 0
				if exit, ok := errors.AsType[*exec.ExitError](ts.Exec("setpoint", args[1:]...)); ok {
					code = exit.ExitCode()
				}
				if strconv.Itoa(code) != args[0] {
					ts.Fatalf("the exit code is %d", code)
				}
			},
		},
	})
}
