import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { expect, inject, onTestFinished, test } from 'vitest'
import { checkout, freePort, run } from './shell.ts'

/** Starts a Redis on loopback for this test alone. */
async function startRedis() {
  const port = await freePort()
  const options = ['--bind', '127.0.0.1', '--port', String(port), '--save', '']
  const redis = spawn('redis-server', options, { cwd: inject('paths').scratch })
  await once(redis, 'spawn')
  onTestFinished(() => void redis.kill())
  for await (const line of createInterface(redis.stdout)) {
    if (line.includes('Ready to accept connections')) return `redis://127.0.0.1:${port}`
  }
  throw new Error('redis-server ended before it was ready')
}

test('the BullMQ example loses no job when one of its two processes is killed', async () => {
  const output = await run(checkout, 'node', ['examples/bullmq/main.mjs', await startRedis()])
  const figure = (label: string) => Number(new RegExp(`^${label}: (\\d+)$`, 'm').exec(output)![1])

  const shares = [figure('rendered by the killed process'), figure('rendered by the other')]
  expect(Math.min(...shares)).toBeGreaterThan(0)
  expect(shares[0] + shares[1]).toBe(figure('jobs'))
  expect(figure('taken over after the kill')).toBeGreaterThan(0)
  expect(figure('lost')).toBe(0)
})
