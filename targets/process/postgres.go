package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/setpoint/setpoint/targets"
)

// postgresBin finds the server's programs, which Debian keeps off PATH.
func postgresBin() (string, error) {
	if path, err := exec.LookPath("initdb"); err == nil {
		path, err = filepath.EvalSymlinks(path)
		return filepath.Dir(path), err
	}
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1]), nil
	}
	return "", errors.New("no PostgreSQL server is installed (initdb is not on PATH): install one, or give this dependency an image")
}

// launchPostgres makes a cluster in a temporary folder and returns once its
// database exists and the init files have run.
func (b *Backend) launchPostgres(ctx context.Context, pg targets.Postgres, port int) (targets.Instance, error) {
	bin, err := postgresBin()
	if err != nil {
		return nil, err
	}
	dir, err := TempDir()
	if err != nil {
		return nil, err
	}
	b.dirs = append(b.dirs, dir)
	account, err := unprivileged(dir)
	if err != nil {
		return nil, err
	}
	server := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, name), append(args, "-D", filepath.Join(dir, "data"))...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: account}
		return cmd
	}
	client := func(database string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, filepath.Join(bin, "psql"), append(args, "-X", "-q", "-v", "ON_ERROR_STOP=1")...)
		cmd.Env = []string{"PGHOST=127.0.0.1", "PGPORT=" + strconv.Itoa(port), "PGUSER=" + pg.User, "PGPASSWORD=" + pg.Password, "PGDATABASE=" + database}
		return cmd
	}

	// The folder is private to the server's account.
	password := filepath.Join(dir, "password")
	if err := os.WriteFile(password, []byte(pg.Password), 0o644); err != nil {
		return nil, err
	}
	if err := run(server("initdb", "--no-sync", "-E", "UTF8", "--locale=C", "-A", "scram-sha-256", "-U", pg.User, "--pwfile", password)); err != nil {
		return nil, err
	}
	// SIGINT is PostgreSQL's signal to stop without waiting for its clients.
	in, err := b.start(server("postgres", "-h", "127.0.0.1", "-p", strconv.Itoa(port), "-k", "", "-N", strconv.Itoa(pg.MaxConnections)), port, syscall.SIGINT)
	if err != nil {
		return nil, err
	}
	if err := createDatabase(ctx, in, pg, client); err != nil {
		return nil, errors.Join(err, in.Stop(time.Second))
	}
	return in, nil
}

func createDatabase(ctx context.Context, server targets.Instance, pg targets.Postgres, client func(string, ...string) *exec.Cmd) error {
	for run(client("postgres", "-c", "SELECT")) != nil {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-server.Exited():
			return fmt.Errorf("postgres ended:\n%s", server.Logs())
		case <-time.After(50 * time.Millisecond):
		}
	}
	if pg.Database != "postgres" {
		if err := run(client("postgres", "-c", "CREATE DATABASE "+pgx.Identifier{pg.Database}.Sanitize())); err != nil {
			return err
		}
	}
	for _, file := range pg.Init {
		if err := run(client(pg.Database, "-f", file)); err != nil {
			return err
		}
	}
	return nil
}

func run(cmd *exec.Cmd) error {
	var output targets.Tail
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w\n  %s", filepath.Base(cmd.Path), err, strings.ReplaceAll(output.String(), "\n", "\n  "))
	}
	return nil
}

// unprivileged gives dir to the account nobody when the harness is root, as
// which PostgreSQL refuses to run.
func unprivileged(dir string) (account *syscall.Credential, err error) {
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		if err != nil {
			return nil, err
		}
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, os.Chown(dir, uid, gid)
	}
	return nil, nil
}
