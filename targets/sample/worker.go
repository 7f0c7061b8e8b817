package sample

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// jobWait is how long one request for a job waits, and so how soon an idle worker sees that it must end. Assumed.
	jobWait = time.Second
	// retryDelay is the wait before a job that failed is tried again. Assumed.
	retryDelay = 100 * time.Millisecond
)

// Queue is where a worker finds its jobs: a Redis list, or with a Group a stream.
type Queue struct{ URL, Key, Group string }

// Work does one job at a time until ctx ends, and then finishes the one that it has.
// It counts each in KEY:done, and keeps the different ones in the set KEY:seen.
func Work(ctx context.Context, q Queue, c Config) error {
	options, err := redis.ParseURL(q.URL)
	if err != nil {
		return errors.New("QUEUE is not a redis:// URL")
	}
	options.MaxRetries = -1 // taking a job twice would lose one
	client := redis.NewClient(options)
	defer func() { _ = client.Close() }()
	s, err := open(ctx, c)
	if err != nil {
		return err
	}
	defer s.close()
	// Giving up on a request for a job could lose the answer, so none is cancelled.
	steady := context.WithoutCancel(ctx)
	if err := q.createGroup(steady, client); err != nil {
		return err
	}
	for ctx.Err() == nil {
		id, job, err := q.next(steady, client)
		if errors.Is(err, redis.Nil) {
			continue
		}
		if err != nil {
			return err
		}
		for s.job(steady, job) != nil {
			time.Sleep(retryDelay) // the job is this worker's until it is done
		}
		if c.Abrupt && ctx.Err() != nil {
			return nil
		}
		if err := q.finish(steady, client, id, job); err != nil {
			return err
		}
	}
	return nil
}

// createGroup makes a stream's consumer group, unless another worker has.
func (q Queue) createGroup(ctx context.Context, client *redis.Client) error {
	if q.Group == "" {
		return nil
	}
	err := client.XGroupCreateMkStream(ctx, q.Key, q.Group, "0").Err()
	if err != nil && strings.HasPrefix(err.Error(), "BUSYGROUP") {
		return nil
	}
	return err
}

// next waits a while for a job. Only one from a stream has an id.
func (q Queue) next(ctx context.Context, client *redis.Client) (id, job string, err error) {
	if q.Group == "" {
		popped, err := client.BRPop(ctx, jobWait, q.Key).Result()
		if err != nil {
			return "", "", err
		}
		return "", popped[1], nil
	}
	read, err := client.XReadGroup(ctx, &redis.XReadGroupArgs{
		Group:    q.Group,
		Consumer: "sample",
		Streams:  []string{q.Key, ">"},
		Count:    1,
		Block:    jobWait,
	}).Result()
	if err != nil {
		return "", "", err
	}
	entry := read[0].Messages[0]
	return entry.ID, fmt.Sprint(entry.Values["job"]), nil
}

func (q Queue) finish(ctx context.Context, client *redis.Client, id, job string) error {
	_, err := client.TxPipelined(ctx, func(tx redis.Pipeliner) error {
		tx.Incr(ctx, q.Key+":done")
		tx.SAdd(ctx, q.Key+":seen", job)
		if id != "" {
			tx.XAck(ctx, q.Key, q.Group, id)
		}
		return nil
	})
	return err
}

// job waits for the partner if there is one, and otherwise prices a basket and checks its stock.
func (s *shop) job(ctx context.Context, job string) error {
	const basket = 4 // items; assumed
	if s.partner.takes > 0 {
		return s.partner.call(ctx, s.db, &s.breaker)
	}
	var order struct{ ID uint64 }
	_ = json.Unmarshal([]byte(job), &order) // any other job is for the first items
	id := int(order.ID % items)
	for range basket {
		s.budget.spend(func() { id = int(price(id) % items) })
		if _, err := s.inStock(ctx, id); err != nil {
			return err
		}
	}
	return nil
}
