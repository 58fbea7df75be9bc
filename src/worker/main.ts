import { parentPort } from 'node:worker_threads'
import { boot } from './boot.js'

parentPort!.once('message', boot)
