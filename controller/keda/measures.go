package keda

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/setpoint/setpoint/controller"
	"github.com/setpoint/setpoint/controller/hpa"
	"github.com/setpoint/setpoint/controller/manifest"
	"github.com/setpoint/setpoint/internal/model"
)

// countsInstead says what a queue's trigger counts, where that is not the jobs that wait.
func countsInstead(kind string, metadata manifest.Node) string {
	has := func(key string) bool { return metadata.Get(key).Exists() }
	mode := metadata.Get("mode").Text()
	switch kind = family(kind); {
	case kind == "rabbitmq" && mode != "" && mode != "QueueLength":
		return "what the mode " + mode + " gives, where QueueLength gives the messages that wait"
	case kind != "redis-streams" || has("consumerGroup") && has("lagCount"):
		return ""
	case has("consumerGroup"):
		return "pending entries, which a worker has taken already, where lagCount gives those that wait (Redis 7)"
	}
	return "the whole stream, which is a backlog only if done entries are deleted"
}

var (
	// meanQuery starts by taking one pod's worth, or ends by dividing by the pods.
	meanQuery = regexp.MustCompile(`(?i)^[\s(]*(avg|max|min)\s*(by\s*|without\s*)?[(:]|/\s*(scalar\()?count\s*\(`)
	// ofTotal takes it of a single total, which leaves that as it is.
	ofTotal = regexp.MustCompile(`^[\s(]*\w+\s*\(\s*sum\s*\(`)
	byLabel = regexp.MustCompile(`\b(by|without)\s*\(`)
)

// isMean reports whether a query gives a figure for one pod, and not the whole fleet's.
func isMean(query string) bool {
	return meanQuery.MatchString(query) && (!ofTotal.MatchString(query) || byLabel.MatchString(query))
}

// readPartitions is for the trigger that was added last. A consumer beyond the partitions gets nothing.
func (c *Config) readPartitions(s *controller.Source, object, trigger manifest.Node) {
	if family(trigger.Get("type").Text()) != "kafka" {
		return
	}
	metadata := trigger.Get("metadata")
	count := cmp.Or(listed(metadata.Get("partitionLimitation")), topicPartitions(object, metadata.Get("topic").Text()))
	if metadata.Get("allowIdleConsumers").Text() != "true" {
		c.Triggers[len(c.Triggers)-1].Most = count
	}
	// Workers can be kept busy up to the largest of their topics, and one that is unknown may be that.
	if !s.Partitioned || s.Partitions > 0 && (count == 0 || count > s.Partitions) {
		s.Partitions = count
	}
	s.Partitioned = true
}

// listed counts the partitions in a list such as 1,2,10-20.
func listed(list manifest.Node) (count int) {
	if list.Text() == "" {
		return 0
	}
	for part := range strings.SplitSeq(list.Text(), ",") {
		from, to, _ := strings.Cut(part, "-")
		first, firstErr := strconv.Atoi(strings.TrimSpace(from))
		last, lastErr := strconv.Atoi(strings.TrimSpace(cmp.Or(to, from)))
		if firstErr != nil || lastErr != nil || last < first || last > manifest.Most {
			list.Fail("want partitions such as 1,2,10-20")
			return 0
		}
		count += last - first + 1
	}
	return count
}

// topicPartitions is zero unless the file has the topic, as Strimzi writes it.
func topicPartitions(beside manifest.Node, topics string) (most int) {
	for topic := range strings.SplitSeq(topics, ",") {
		var count int
		for _, o := range beside.Siblings() {
			if o.Kind() == "KafkaTopic" && cmp.Or(o.Get("spec", "topicName").Text(), o.Names()[0]) == strings.TrimSpace(topic) {
				count = o.Get("spec", "partitions").Int(0, 1, manifest.Most)
			}
		}
		if count == 0 {
			return 0
		}
		most = max(most, count)
	}
	return most
}

// problems are those of the triggers that are modelled.
func (c *Config) problems(partitions int) (all []model.Reason) {
	for i, t := range c.Triggers {
		m := c.HPA.Metrics[i]
		// Jobs up to it wait for good. Any other signal is meant to have a level that is too low to start for.
		strands := m.Signal == model.Backlog && t.Activation >= 1 || t.Activation*hpa.Milli > float64(m.Target)
		if c.goesToZero() && strands {
			seen := model.Amounts{Count: int(t.Activation)}
			all = append(all, model.Reason{Code: model.ActivationTooHigh, Name: m.Name, Seen: seen})
		}
	}
	if partitions > 0 && c.HPA.Max > partitions {
		all = append(all, model.Reason{
			Code: model.OverPartitions, Seen: model.Amounts{Count: c.HPA.Max}, Limit: model.Amounts{Count: partitions},
		})
	}
	return all
}
