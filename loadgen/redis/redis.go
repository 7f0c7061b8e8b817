// Package redis sends jobs to a Redis list or stream.
package redis

import (
	"context"
	"net/http"

	"github.com/redis/go-redis/v9"

	"github.com/setpoint/setpoint/internal/model"
	"github.com/setpoint/setpoint/loadgen"
)

// Sender adds each request's body to one queue, whatever the address.
type Sender struct {
	Client *redis.Client
	Queue  model.Counter
	// Field holds the job in a stream's entry.
	Field string
}

// Send implements loadgen.Sender. A job is written as a request, and so expects a 2xx.
func (s Sender) Send(ctx context.Context, call loadgen.Call) (loadgen.Reply, error) {
	var added redis.Cmder
	if job := call.Request.Body; s.Queue.Kind == model.Stream {
		added = s.Client.XAdd(ctx, &redis.XAddArgs{Stream: s.Queue.Name, Values: []any{s.Field, job}})
	} else {
		added = s.Client.LPush(ctx, s.Queue.Name, job)
	}
	return loadgen.Reply{Status: http.StatusOK}, added.Err()
}

// Close implements loadgen.Sender. The client is its owner's to close.
func (Sender) Close() {}
