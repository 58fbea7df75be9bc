// Each line with a comment is a mistake. The compiler's one error for it must hold those words.

import { Actor, type ActorHandle, currentCall, type PoolHandle, ThreadPool } from 'wakepool'
import type * as Work from './work.js'

declare const pool: ThreadPool<typeof Work>
declare const handle: PoolHandle<typeof Work>
declare const actor: Actor<typeof Work, 'Account'>
declare const account: ActorHandle<Work.Account>
const nested = currentCall<typeof Work>().pool
const module = './work.js'
const upper = (text: string) => text.toUpperCase()

pool.run('nope', [1]) // '"nope"' is not assignable to parameter of type '"
pool.run('add', [1, '2']) // 'string' is not assignable to type 'number'
pool.run(upper, [1]) // 'number' is not assignable to type 'string'
pool.runSync('nope', [1]) // '"nope"' is not assignable to parameter of type '"
pool.runSync('add', [1, '2']) // 'string' is not assignable to type 'number'
pool.runSync(upper, [1]) // 'number' is not assignable to type 'string'
pool.task('nope', [1]) // '"nope"' is not assignable to parameter of type '"
pool.task('add', [1, '2']) // 'string' is not assignable to type 'number'
pool.task(upper, [1]) // 'number' is not assignable to type 'string'
pool.stream('nope', [1]) // '"nope"' is not assignable to parameter of type '"
pool.stream('add', [1, '2']) // 'string' is not assignable to type 'number'
pool.stream(upper, [1]) // 'number' is not assignable to type 'string'
pool.broadcast('nope', [1]) // '"nope"' is not assignable to parameter of type '"
pool.broadcast('add', [1, '2']) // 'string' is not assignable to type 'number'
pool.broadcast(upper, [1]) // 'number' is not assignable to type 'string'
pool.setup('nope', [1]) // '"nope"' is not assignable to parameter of type '"
pool.setup('add', [1, '2']) // 'string' is not assignable to type 'number'
pool.setup(upper, [1]) // 'number' is not assignable to type 'string'
pool.split('nope', 9) // '"nope"' is not assignable to parameter of type '"
pool.split('sum', 9, ['a']) // 'string' is not assignable to type 'Float64Array
pool.split('sum', 9) // Expected 3-4 arguments
pool.splitSync('nope', 9) // '"nope"' is not assignable to parameter of type '"
pool.splitSync('sum', 9, ['a']) // 'string' is not assignable to type 'Float64Array
pool.splitSync('sum', 9) // Expected 3-4 arguments
pool.split('greet', 9) // must take (start: number, end: number)
pool.split((a, b, text: string) => text, 9, [1]) // 'number' is not assignable to type 'string'
pool.run('nope') // '"nope"' is not assignable to parameter of type '"
pool.run('version') // '"version"' is not assignable
pool.run('add', [1]) // Source has 1 element(s) but target requires 2
pool.run('add') // Expected 2-3 arguments
pool.run(upper) // Expected 2-3 arguments
pool.run('ping', [], { timeOut: 1 }) // Did you mean to write 'timeout'?
pool.map('nope', [1]) // '"nope"' is not assignable to parameter of type '"
pool.map('greet', [1]) // 'number' is not assignable to type 'string'
pool.map(upper, [1]) // 'number' is not assignable to type 'string'
pool.map('add', [1]) // Expected 3 arguments
pool.map('add', [1], {}) // 'args' is missing
pool.map('add', [1], { args: ['2'] }) // 'string' is not assignable to type 'number'
pool.map('greet', ['a'], { key: (text) => text.id }) // 'id' does not exist
pool.map('greet', ['a'], { setle: true }) // Did you mean to write 'settle'?

handle.run('nope') // '"nope"' is not assignable to parameter of type '"
handle.map('greet', [1]) // 'number' is not assignable to type 'string'
handle.close() // 'close' does not exist
actor.run('now') // '"now"' is not assignable
actor.stream('withdraw', ['1']) // 'string' is not assignable to type 'number'
actor.run(() => 1) // '() => number' is not assignable to parameter of type '"
account.task('nope') // '"nope"' is not assignable to parameter of type '"
account.runSync('withdraw', ['1']) // 'string' is not assignable to type 'number'
nested.run('nope') // '"nope"' is not assignable to parameter of type '"
nested.run('ping', [], { priority: 'high' }) // 'priority' does not exist
nested.task('ping', [], { key: 1 }) // 'key' does not exist
nested.map('greet', ['a'], { key: () => 1 }) // 'key' does not exist
nested.split('sum', 9, [new Float64Array()], { main: {} }) // 'main' does not exist

new ThreadPool<typeof Work>({ teardown: 'nope' }) // '"nope"' is not assignable
new ThreadPool<typeof Work>({ around: 'nope' }) // '"nope"' is not assignable
new Actor<typeof Work, 'Clock'>({ module, name: 'Clock', around: 'nope' }) // '"nope"' is not
