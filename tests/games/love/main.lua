-- A 2D game behind an animated splash of 3 s, which has about as many draws as the play. `--blur` blurs the play.
local SPLASH_S = 3
local began, canvas, blur, is_playing
local balls = {}

local BLUR = [[
extern vec2 texel;
vec4 effect(vec4 colour, Image image, vec2 at, vec2 pixel) {
	vec4 sum = vec4(0.0);
	for (int x = -2; x <= 2; x++)
		for (int y = -2; y <= 2; y++)
			sum += Texel(image, at + vec2(x, y) * texel);
	return sum / 25.0;
}]]

function love.load(arguments)
	local width, height = love.graphics.getDimensions()
	local random = love.math.newRandomGenerator(1)
	for i = 1, 150 do
		balls[i] = {x = random:random(width), y = random:random(height), dx = random:random(-120, 120),
			dy = random:random(-120, 120), colour = {random:random(), random:random(), random:random()}}
	end
	canvas = love.graphics.newCanvas()
	if arguments[1] == "--blur" then
		blur = love.graphics.newShader(BLUR)
		blur:send("texel", {1 / width, 1 / height})
	end
	began = love.timer.getTime()
end

function love.update(step)
	local width, height = love.graphics.getDimensions()
	if not is_playing and love.timer.getTime() - began >= SPLASH_S then
		is_playing = true
		print("playing")
	end
	for _, ball in ipairs(balls) do
		ball.x = (ball.x + ball.dx * step) % width
		ball.y = (ball.y + ball.dy * step) % height
	end
end

local function draw_splash()
	local width, height = love.graphics.getDimensions()
	local time = love.timer.getTime() - began
	love.graphics.clear(0.9, 0.3, 0.6)
	for i = 1, 120 do
		local angle = i * 0.4 + time * 2
		love.graphics.setColor(1, 1, i / 120)
		love.graphics.circle("fill", width / 2 + math.cos(angle) * i * 1.4, height / 2 + math.sin(angle) * i * 1.4, 10)
	end
	love.graphics.setColor(0, 0, 0)
	love.graphics.print("A GAME", width / 2 - 25, height / 2 - 8)
end

local function draw_play()
	love.graphics.setCanvas(canvas)
	love.graphics.clear(0.1, 0.15, 0.25)
	for _, ball in ipairs(balls) do
		love.graphics.setColor(ball.colour)
		love.graphics.circle("fill", ball.x, ball.y, 10)
	end
	love.graphics.setCanvas()
	love.graphics.setColor(1, 1, 1)
	love.graphics.setShader(blur)
	love.graphics.draw(canvas)
	love.graphics.setShader()
end

function love.draw()
	if is_playing then
		draw_play()
	else
		draw_splash()
	end
end
