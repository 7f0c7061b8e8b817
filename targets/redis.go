package targets

import (
	"context"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/setpoint/setpoint/internal/model"
)

func init() { logging.Disable() }

// Redis connects to the server that has a counter, until the fleet is closed.
// It never repeats a command, which could enqueue a job twice.
func (f *Fleet) Redis(c model.Counter) *redis.Client {
	client := redis.NewClient(&redis.Options{
		Addr: f.Addr(c.Dependency), DB: c.Database, Protocol: 2, DisableIdentity: true,
		MaxRetries: -1, ContextTimeoutEnabled: true, PoolSize: 32,
	})
	context.AfterFunc(f.ctx, func() { _ = client.Close() })
	return client
}

// counting gives a key's number or size. Of a stream it leaves out what a group has
// read: by the group's lag, or where Redis has lost track of that, by counting.
var counting = redis.NewScript(`
local key, group = KEYS[1], ARGV[1]
local kind = redis.call('TYPE', key).ok
if kind == 'none' then return 0 end
if kind == 'string' then return redis.call('GET', key) end
for _, fields in ipairs(kind == 'stream' and redis.call('XINFO', 'GROUPS', key) or {}) do
  local g = {}
  for i = 1, #fields, 2 do g[fields[i]] = fields[i + 1] end
  if g.name == group then
    return g.lag or #redis.call('XRANGE', key, '(' .. g['last-delivered-id'], '+')
  end
end
return redis.call(({list = 'LLEN', set = 'SCARD', zset = 'ZCARD', hash = 'HLEN', stream = 'XLEN'})[kind], key)`)

func redisCount(client *redis.Client, c model.Counter) Count {
	return func(ctx context.Context) (int, error) {
		return counting.Run(ctx, client, []string{c.Name}, c.Group).Int()
	}
}
