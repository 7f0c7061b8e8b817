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
	return "", errors.New("no PostgreSQL server is installed (initdb is not on PATH): " +
		"install one, or give this dependency an image")
}

// localPostgres is a PostgreSQL server in a temporary folder.
type localPostgres struct {
	config targets.Postgres
	port   int
	// bin has its programs, and dir its files.
	bin, dir string
	// account is nil to run it as the harness's own.
	account *syscall.Credential
}

// launchPostgres makes a cluster in a temporary folder and returns once its
// database exists and the init files have run.
func (b *Backend) launchPostgres(ctx context.Context, config targets.Postgres, port int) (targets.Instance, error) {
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
	pg := localPostgres{config: config, port: port, bin: bin, dir: dir, account: account}
	if err := pg.initCluster(); err != nil {
		return nil, err
	}
	server := pg.serverCommand("postgres",
		"-h", "127.0.0.1", "-p", strconv.Itoa(port), "-k", "", "-N", strconv.Itoa(config.MaxConnections))
	// SIGINT is PostgreSQL's signal to stop without waiting for its clients.
	in, err := b.start(server, port, syscall.SIGINT)
	if err != nil {
		return nil, err
	}
	if err := pg.createDatabase(ctx, in); err != nil {
		return nil, errors.Join(err, in.Stop(targets.IdleGrace))
	}
	return in, nil
}

// serverCommand runs one of the server's programs on its data.
func (pg localPostgres) serverCommand(name string, args ...string) *exec.Cmd {
	args = append(args, "-D", filepath.Join(pg.dir, "data"))
	cmd := exec.Command(filepath.Join(pg.bin, name), args...)
	cmd.Dir = pg.dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: pg.account}
	return cmd
}

func (pg localPostgres) psql(ctx context.Context, database string, args ...string) error {
	args = append(args, "-X", "-q", "-v", "ON_ERROR_STOP=1")
	cmd := exec.CommandContext(ctx, filepath.Join(pg.bin, "psql"), args...)
	cmd.Env = []string{
		"PGHOST=127.0.0.1",
		"PGPORT=" + strconv.Itoa(pg.port),
		"PGUSER=" + pg.config.User,
		"PGPASSWORD=" + pg.config.Password,
		"PGDATABASE=" + database,
	}
	return run(cmd)
}

func (pg localPostgres) initCluster() error {
	// The folder is private to the server's account.
	password := filepath.Join(pg.dir, "password")
	if err := os.WriteFile(password, []byte(pg.config.Password), 0o644); err != nil {
		return err
	}
	return run(pg.serverCommand("initdb",
		"--no-sync", "-E", "UTF8", "--locale=C", "-A", "scram-sha-256", "-U", pg.config.User, "--pwfile", password))
}

// createDatabase waits for the server to answer, makes the database, and runs the init files on it.
func (pg localPostgres) createDatabase(ctx context.Context, server targets.Instance) error {
	const poll = 50 * time.Millisecond // assumed
	for pg.psql(ctx, "postgres", "-c", "SELECT") != nil {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-server.Exited():
			return fmt.Errorf("postgres ended:\n%s", server.Logs())
		case <-time.After(poll):
		}
	}
	database := pg.config.Database
	if database != "postgres" {
		create := "CREATE DATABASE " + pgx.Identifier{database}.Sanitize()
		if err := pg.psql(ctx, "postgres", "-c", create); err != nil {
			return err
		}
	}
	for _, file := range pg.config.Init {
		if err := pg.psql(ctx, database, "-f", file); err != nil {
			return err
		}
	}
	return nil
}

func run(cmd *exec.Cmd) error {
	var output targets.Tail
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Run(); err != nil {
		indented := strings.ReplaceAll(output.String(), "\n", "\n  ")
		return fmt.Errorf("%s: %w\n  %s", filepath.Base(cmd.Path), err, indented)
	}
	return nil
}

// unprivileged gives dir to the account nobody when the harness is root, as
// which PostgreSQL refuses to run.
func unprivileged(dir string) (account *syscall.Credential, err error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, os.Chown(dir, uid, gid)
}
