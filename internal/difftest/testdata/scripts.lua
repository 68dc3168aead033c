local a, b = 1, 2; a, b = b, a; return {a, b}
local t = {1, 2}; local i = 1; i, t[i] = 2, 9; return {i, t[1], t[2]}
local function f(...) return select('#', ...), ... end; return {f(nil, nil)}
local function f() return 1, 2, 3 end; return {{f()}, {f(), f()}, {(f())}}
local fs = {}; for i = 1, 3 do fs[i] = function() i = i + 1; return i end end; return {fs[1](), fs[1](), fs[3]()}
local n = 0; local function bump() n = n + 1; error('x') end; pcall(bump); pcall(bump); return n
local s = 0; for i = 10, 1, -3 do s = s * 100 + i end; for i = 1, 0 do s = 0 end; return s
local i = 0; repeat local j = i; i = i + 1 until j >= 3; while true do i = i + 1; if i > 9 then break end end; return i
local function loop(n) if n == 0 then return 'done' end; return loop(n - 1) end; return loop(500000)
local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end; return fib(20)
return {7 % 3, -7 % 3, 7 % -3, tostring(5.5 % 2), 2 ^ 10, -2 ^ 2, tostring(7 / 2), '10' + 5, '0x10' * 1, 1 .. 2, 3.99, -3.99}
return {tostring(1e15), tostring(1e14), tostring(123456789012345), tostring(0.1), tostring(1 / 3), tostring(1e100), tostring(1 / 0), tostring(2 ^ 53)}
return {tonumber('2e2'), tonumber(' 5 '), tonumber('z', 36), tonumber('101', 2), tostring(tonumber('1x')), tostring(tonumber('')), tonumber('0x1f')}
return {1 < 2, 'a' < 'b', 'a' < 'B', 1 == '1', not nil, nil or 'x', false and 1, #'abc', #{1, 2, 3}}
return {true, false, 1, nil, 2}
local t = setmetatable({}, {__index = function(_, k) return k .. '!' end, __call = function(_, a) return a + 1 end}); return {t.x, t(1)}
local m = {__add = function() return 1 end, __concat = function() return 2 end, __eq = function() return true end, __lt = function() return true end, __unm = function() return 3 end, __tostring = function() return 's' end}; local a, b = setmetatable({}, m), setmetatable({}, m); return {a + 1, 'x' .. a, a == b, a < b, tostring(a <= b), -a, tostring(a)}
local log = {}; local t = setmetatable({}, {__newindex = function(t, k, v) log[#log + 1] = k; rawset(t, k, v) end}); t.a = 1; t.a = 2; return {log, t.a}
local o = {n = 1}; function o:add(k) self.n = self.n + k; return self end; return o:add(2):add(3).n
local t = {}; t[30000000] = true; t[1.5] = 1; t[-1] = 2; local n = 0; for _ in pairs(t) do n = n + 1 end; return {n, #t}
local t = {a = 1, b = 2, c = 3, 4, 5}; for k in pairs(t) do t[k] = nil end; return tostring(next(t))
local co = coroutine.wrap(function(a) local b = coroutine.yield(a + 1); coroutine.yield(b * 2); return 'end' end); return {co(1), co(5), co()}
local co = coroutine.create(function() error('boom') end); return {tostring(coroutine.resume(co)), coroutine.status(co), select(2, coroutine.resume(co))}
return {select(2, pcall(error, 'plain', 0)), select(2, pcall(function() error('placed') end)), select(2, pcall(error, {1, 2}))}
return {xpcall(function() error('e', 0) end, function(m) return m .. '!' end)} and select(2, xpcall(function() error('e', 0) end, function(m) return m .. '!' end))
return {select(-1, 1, 2, 3), select(2, 'a', 'b', 'c')}
return {unpack({1, 2, 3}, 2), unpack({1, 2, 3}, 2, 3)}
return loadstring('return 1 + ...')(2)
return "\65\t\"\\\n" .. [[long]] .. [==[]]]==]
local t = nil; return t.x
local t = {}; return t.a.b
local t = {}; return t.f()
return 1 + {}
return 1 < 'a'
return 'a' .. {}
return #5
return undefined
undefined = 1
redis.call = 1
string.len = 1
setmetatable(_G, nil)
error('text')
error({err = 'CODE detail'})
return ('x'):rep()
return {('Hello'):upper(), ('Hello'):lower(), ('abc'):reverse(), ('ab'):rep(3), ('abc'):byte(-1), string.char(104, 105), ('abcdef'):sub(2, -2), ('abc'):sub(0), ('abc'):sub(5), ('abc'):sub(-100, 100)}
return {string.format('%5d|%-5d|%05d|%+d|%x|%X|%#x|%o|%c|%i|%u', 1, 2, 3, 4, 255, 255, 255, 8, 65, 3.9, 7), string.format('%d', 2 ^ 53), string.format('%x', -1)}
return {string.format('%f|%.2f|%10.3f|%e|%.0f|%g|%g|%g|%.3g|%.17g|%G', 1.5, 2.345, 3.14159, 12345.678, 2.5, 100000, 1e6, 1e-5, 1234.5, 0.1, 1e-10)}
return {string.format('%s|%5s|%-5s|%.2s|%q|%%', 1.5, 'ab', 'cd', 'efgh', 'a"b\n\0'), string.format('%f', 1 / 0)}
return string.format('%y', 1)
return {{('hello world'):find('o w')}, {('a.b'):find('.', 1, true)}, {('abc'):find('b', -1)}, {('abc'):find('')}, {('abc'):find('', 10)}, {('k=v'):find('(%w)=(%w)')}}
return {{('2027-01-05'):match('^(%d+)-(%d+)-(%d+)$')}, ('  trim  '):match('^%s*(.-)%s*$'), ('f(a(b))c'):match('%b()'), {('abc'):match('()b()')}, ('THE (quick) fox'):match('%f[%l]%a+'), ('abab'):match('(ab)%1'), ('a]-'):match('[]-]+'), ('x^y'):match('[%^y]+'), ('abc1'):match('[^%a]'), ('ac'):match('ab?c'), ('a$b'):match('a$b')}
return {{('hello'):gsub('l', 'L')}, {('abc'):gsub('', '-')}, {('a b'):gsub('(%w)', '%1%0%%')}, {('a b'):gsub('%w', {a = 1})}, {('abc'):gsub('.', string.upper, 2)}, {('aaa'):gsub('^a', 'b')}, {('abc'):gsub('b*', 'x')}}
local t = {}; for k, v in ('a=1, b=2'):gmatch('(%w)=(%d)') do t[#t + 1] = k .. v end; for w in ('a,,b'):gmatch('[^,]*') do t[#t + 1] = w end; return t
return ('a'):match('[a')
return ('a'):match('(a')
return ('a'):gsub('a', '%2')
local t = {3, 1, 2}; table.sort(t); table.insert(t, 4); table.insert(t, 1, 0); local r = table.remove(t, 2); return {table.concat(t, ','), r, table.remove(t), table.getn(t), table.maxn({[7] = 1}), table.concat({}, 'x'), table.concat({1, 2, 3}, '', 2, 3)}
local t = {'b', 'c', 'a'}; table.sort(t, function(a, b) return a > b end); return t
return table.concat({1, {}})
return {math.floor(-1.5), math.ceil(1.2), math.max(1, 5, 3), math.min(4, 2), math.abs(-3), math.fmod(-7, 3), math.sqrt(16), math.pow(2, 5), tostring(math.pi), tostring(math.log10(1000)), math.ldexp(1, 4), math.modf(3.7)}
return {bit.band(0xff, 0x0f, 7), bit.bor(1, 2), bit.bxor(5, 1), bit.bnot(0), bit.lshift(1, 31), bit.rshift(-1, 28), bit.arshift(-256, 4), bit.rol(0x80000001, 1), bit.ror(1, 1), bit.bswap(0x12345678), bit.tobit(2 ^ 32 + 1), bit.tohex(255), bit.tohex(-1, -4)}
return {struct.pack('>I2i4bsc2', 258, -2, 1, 'hi', 'xyz'), struct.pack('<!4bid', 1, 2, 0.5), struct.pack('fLx', 1.5, 2 ^ 63), struct.size('!8bdh'), {struct.unpack('>hBc0s', '\255\254\2abrest\0')}, {struct.unpack('<i3', 'x\255\255\255', 2)}}
return struct.unpack('i4', 'ab')
return {cjson.encode({1, 'a/"\n\1\127', true, {}, {x = 1.5}, cjson.null, 1e15, 0.1}), cjson.encode({[1] = 1, [3] = 3}), cjson.encode({[0] = 1}), cjson.encode('\255')}
local v = cjson.decode(' {"a": [1, -2.5e1, null, true], "b": "\\u00e9\\ud83d\\ude00\\n\\/", "c": {}} '); return {v.a[1], v.a[2], v.a[3] == cjson.null, v.a[4], v.b, #v.c}
return cjson.encode({[1] = 1, [100] = 2})
return cjson.encode(0 / 0)
return cjson.encode(type)
local t = {}; t[1] = t; return cjson.encode(t)
return cjson.decode('{"a" 1}')
return cjson.decode('[1,]')
return cjson.decode('[1] x')
return cjson.decode('')
return cjson.decode('"abc')
return {cmsgpack.pack(1, -1, -33, 128, -129, 65536, 2 ^ 32, -2 ^ 31 - 1, 0.5, 0.1, 1 / 0, true, nil), cmsgpack.pack({1, {a = 'b'}, {}}, ('x'):rep(32), ('x'):rep(256), {[2] = 1})}
local v = cmsgpack.unpack(cmsgpack.pack({a = {1, 2.5, -70000, 2 ^ 40}, b = 'text'})); return {v.a[1], tostring(v.a[2]), v.a[3], v.a[4], v.b, {cmsgpack.unpack_one('\1\2')}, {cmsgpack.unpack_limit('\1\2\3', 2, 1)}}
return cmsgpack.unpack('\146\1')
return {redis.sha1hex(''), redis.status_reply('FINE'), redis.error_reply('MINE wrong'), {double = 1.5}, {big_number = '123'}, {map = {a = 1}}, {set = {a = true}}, {verbatim_string = {format = 'md', string = 's'}}}
redis.call('del', KEYS[1]); for _, n in ipairs({2 ^ 53, 1e15, 100000000, 0.1, -7, 1e300}) do redis.call('rpush', KEYS[1], n) end; return redis.call('lrange', KEYS[1], 0, -1)
return redis.call('get', KEYS[1])
return redis.pcall('get', KEYS[1]).err
return select(2, pcall(redis.call, 'nonsense'))
redis.call('del', 'h'); redis.call('hset', 'h', 'f', ARGV[1]); redis.call('zadd', 'z', 1.5, 'm'); redis.setresp(3); return {redis.call('hgetall', 'h'), redis.call('zscore', 'z', 'm'), tostring(redis.call('get', 'none')), true, false}
redis.call('select', 1); redis.call('set', 'other', ARGV[2]); return {redis.call('blpop', 'none', 0), redis.call('exists', 'other')}
return redis.call('exists', 'other')
return redis.call('multi')
return redis.call('set', 'k', {})
local r = {}; for i, v, extra in ipairs({'a', 'b', nil, 'd'}) do r[#r + 1] = i .. v .. tostring(extra); i = 9 end; for k in pairs({x = 1}) do r[#r + 1] = k end; return r
local r, step = {}, ipairs({}); for i, v in step, {'a', 'b', 'c'}, '1' do r[#r + 1] = i .. v end; for i, v in step, {[0] = 'z', 'a'}, -1 do r[#r + 1] = i .. v end; return r
local t, fs = {1, 2}, {}; for i, v in ipairs(t) do if i < 40 then t[i + 2] = v + 1 end; fs[i] = function() v = v + 1; return v end end; return {#t, fs[1](), fs[1](), fs[41]()}
local step = pairs({}); for k in step, {a = 1}, 'b' do end
local all = {}; for n = 1, 70 do local t = n % 2 == 0 and {} or {0, 0, 0}; for i = 1, n * 9 do t[i] = n end; all[n] = t end; local sum = 0; for _, t in ipairs(all) do for _, v in ipairs(t) do sum = sum + v end end; return sum
local function one() return 1 end; local function two() return one() + one() end; local function down(n) return n > 0 and down(n - 1) or two() end; return down(3)
local n = 1; local before = n + n; local function bump() n = n + 1; return n end; local function read() return n end; return {before, bump(), n + n, read()}
