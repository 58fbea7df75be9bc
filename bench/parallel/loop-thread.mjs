// Runs a job's plain loop for as many milliseconds as it is sent, and answers with an item's cost.

import { parentPort, workerData } from 'node:worker_threads'
import jobs from './jobs.mjs'
import { repeat } from './repeat.mjs'

const job = jobs[workerData.id](workerData.scale)
parentPort.on('message', async (ms) =>
  parentPort.postMessage((await repeat(job, job.loop, ms)).cost),
)
