const { Actor } = require('wakepool')

test('an actor is used and closed', async () => {
  const actor = new Actor({ module: require.resolve('./greeter.cjs'), name: 'Greeter' })
  expect(await actor.run('greet')).toBe('hello')
  await actor.close()
})
