package schedule

import (
	"slices"
	"time"

	"github.com/pombo/pombo/delivery/queue"
	"github.com/pombo/pombo/internal/webhook"
)

// No task is scheduled further ahead than this, so Redis holds only a few for each
// subscription, however many events are published for later times.
const furthestTask = 2 * time.Hour

// laneTimers is how an owner keeps track of when a lane needs attention.
type laneTimers struct {
	tasks     []webhook.Time // the times of the lane's scheduled tasks
	resume    *time.Timer    // runs at resumeSet
	resumeSet webhook.Time
	awake     bool // it is in the owner's list of that name
	toRead    bool
	lastWoken time.Time
}

// scheduleTask makes sure that a task brings the lane back by the time that a delivery
// is due. The lane then reads what is due, and learns when the next one is.
func (o *owner) scheduleTask(l *lane, position webhook.Position, due webhook.Time) {
	now := o.Store.Now()
	due = min(due, now.Add(furthestTask))
	l.tasks = slices.DeleteFunc(l.tasks, func(at webhook.Time) bool { return at <= now })
	if !slices.ContainsFunc(l.tasks, func(at webhook.Time) bool { return at <= due }) {
		l.tasks = append(l.tasks, due)
		o.Queue.Put(queue.Item{Kind: queue.Due, SubscriptionKey: l.key, Position: position, Due: due})
	}
}

// setResume wakes the lane when its hold, its rate limit or its breaker allows. The lane
// has its deliveries already, so this wait is the owner's own and not a task.
func (o *owner) setResume(l *lane, now webhook.Time) {
	if l.resumeAt <= now || l.resumeAt == l.resumeSet {
		return
	}
	if l.resume != nil {
		l.resume.Stop()
	}
	l.resumeSet = l.resumeAt
	l.resume = o.after(l.resumeAt.Sub(now), func() {
		l.resumeAt, l.resumeSet = 0, 0
		o.wake(l)
	})
}

// after runs work on the owner's goroutine once a wait is over.
func (o *owner) after(wait time.Duration, work func()) *time.Timer {
	return time.AfterFunc(wait, func() { o.post(work) })
}
