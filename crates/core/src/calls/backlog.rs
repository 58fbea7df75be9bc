//! The front of the queue: calls in the order given, any of which can be taken out cheaply.

use super::call::Job;
use super::{CallId, Kind, Payload};
use crate::queue::Front;

/// A removed job stays in place as a blank, since closing the gap would cost its distance from
/// an end. The first job is never a blank, and at most half are.
#[derive(Default)]
pub(super) struct Backlog {
    pub front: Front<Job>,
    pub blanks: usize,
}

fn is_blank(job: &Job) -> bool {
    job.message.kind == Kind::Discard
}

impl Backlog {
    pub fn len(&self) -> usize {
        self.front.jobs.len() - self.blanks
    }

    pub fn first(&self) -> Option<&Job> {
        self.front.jobs.front()
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Job> {
        let job = self.front.jobs.pop_front();
        self.drop_leading_blanks();
        job
    }

    pub fn put_back(&mut self, job: Job) {
        let jobs = &mut self.front.jobs;
        jobs.insert(jobs.partition_point(|other| other.id() < job.id()), job);
    }

    fn position(&self, call: CallId) -> Option<usize> {
        let found = self.front.jobs.binary_search_by_key(&call, Job::id).ok();
        found.filter(|&index| !is_blank(&self.front.jobs[index]))
    }

    pub fn contains(&self, call: CallId) -> bool {
        self.position(call).is_some()
    }

    pub fn remove(&mut self, call: CallId) -> bool {
        let Some(index) = self.position(call) else {
            return false;
        };
        let message = &mut self.front.jobs[index].message;
        message.kind = Kind::Discard;
        message.payload = Payload::default();
        self.blanks += 1;
        self.drop_leading_blanks();
        if self.blanks > self.len() {
            self.front.jobs.retain(|job| !is_blank(job));
            self.blanks = 0;
        }
        true
    }

    fn drop_leading_blanks(&mut self) {
        while self.blanks > 0 && self.front.jobs.front().is_some_and(is_blank) {
            self.front.jobs.pop_front();
            self.blanks -= 1;
        }
    }
}
